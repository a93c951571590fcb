//go:build !amd64

package shellproc

// classifyLegacySyscall recognizes no calls: arm64 has only pselect6, ppoll and epoll_pwait.
func classifyLegacySyscall(uint64) syscallKind { return syscallOther }
