package services

import "weft/kernel/sdk"

// A ReadableDirSharer is the part of the [Permissions] service that [ShareReadableDirs] uses.
type ReadableDirSharer interface {
	AddReadableDirs(listDirs func() []string)
}

// ShareReadableDirs lets every session read some directories, such as those of the loaded skills, without a
// permission prompt. Deny and ask rules still apply in them, and secret files still require a prompt.
//
// Call it in Start. listDirs is called whenever a tool call reads outside the project. It must return absolute
// paths, must not block, and must be safe for concurrent use.
func ShareReadableDirs(host sdk.Host, listDirs func() []string) {
	service, _ := host.Service(string(PermissionsKey))
	if sharer, ok := service.(ReadableDirSharer); ok {
		sharer.AddReadableDirs(listDirs)
	}
}
