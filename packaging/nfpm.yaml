# The Debian package. release.sh sets the variables, except MAINTAINER: "Name <address>".
name: weft
version: ${VERSION}
arch: ${ARCH}
maintainer: ${MAINTAINER}
section: devel
description: |
  coding agent for the terminal
  weft reads and edits a project's files, runs commands in a real terminal,
  asks before it acts, and keeps every session.
recommends: [git, ca-certificates]
contents:
  - { src: "${PREFIX}/bin/weft", dst: /usr/bin/weft, expand: true }
  - { src: "${PREFIX}/share/man/man1/weft.1.gz", dst: /usr/share/man/man1/weft.1.gz, expand: true }
  - { src: "${PREFIX}/share/doc/weft", dst: /usr/share/doc/weft, type: tree, expand: true }
  - { src: "${PREFIX}/share/bash-completion/completions/weft", dst: /usr/share/bash-completion/completions/weft, expand: true }
  - { src: "${PREFIX}/share/zsh/site-functions/_weft", dst: /usr/share/zsh/vendor-completions/_weft, expand: true }
  - { src: "${PREFIX}/share/fish/vendor_completions.d/weft.fish", dst: /usr/share/fish/vendor_completions.d/weft.fish, expand: true }
