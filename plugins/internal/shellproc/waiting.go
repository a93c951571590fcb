package shellproc

// WaitsForInput reports whether a process of the command is blocked reading its terminal and is
// otherwise idle. Call it about once per second: CPU time used since the previous call marks the
// command as busy. docs/contributing/prompt-detection.md lists the limitations.
func (p *Process) WaitsForInput() bool {
	return p.stream.terminal && !p.hasEnded() && p.waitsForInput()
}
