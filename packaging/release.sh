#!/usr/bin/env bash
# Build a release in dist: an archive for each system, Debian packages, and checksums.
# Arguments such as linux/amd64 choose the systems. It needs Go, GNU tar and sha256sum.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
export CGO_ENABLED=0

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
build() { go build -trimpath -ldflags=-s -o "$1" ./cmd/weft; }

build "$stage/native"
version=$("$stage/native" --version)
version=${version##* }
version=${version%+*} # without the commit

# An archive is laid out as a prefix, such as /usr/local or ~/.local.
share=$stage/prefix/share
mkdir -p "$share"/{man/man1,doc/weft,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
"$stage/native" completion bash >"$share/bash-completion/completions/weft"
"$stage/native" completion zsh >"$share/zsh/site-functions/_weft"
"$stage/native" completion fish >"$share/fish/vendor_completions.d/weft.fish"
gzip -9n <packaging/weft.1 >"$share/man/man1/weft.1.gz"
cp -R README.md CHANGELOG.md CONTRIBUTING.md docs "$share/doc/weft"
chmod -R u=rwX,go=rX "$share"

rm -rf dist
mkdir dist
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
for target; do
  os=${target%/*} arch=${target#*/}
  name=weft_${version}_${os}_$arch
  echo "$name"
  GOOS=$os GOARCH=$arch build "$stage/prefix/bin/weft"
  tar -czf "dist/$name.tar.gz" --owner=0 --group=0 --sort=name --transform "s,^prefix,$name," -C "$stage" prefix
  if [ "$os" = linux ]; then
    PREFIX=$stage/prefix VERSION=$version ARCH=$arch \
      go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0 package --config packaging/nfpm.yaml --packager deb --target dist
  fi
done
(cd dist && sha256sum weft_* >checksums.txt)
