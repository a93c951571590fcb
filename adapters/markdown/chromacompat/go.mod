module github.com/alecthomas/chroma/v2

go 1.27.0

require github.com/alecthomas/chroma/v3 v3.1.1

require github.com/dlclark/regexp2/v2 v2.10.1 // indirect
