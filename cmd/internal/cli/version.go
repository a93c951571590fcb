package cli

import "runtime/debug"

// Release is the version of the newest entry in CHANGELOG.md.
const Release = "0.1.0"

// formatVersion returns Release with the commit, if the build recorded one, as in "0.1.0+5817f21.dirty". A
// host rejects a client whose version string differs from its own.
func formatVersion() string {
	var commitSuffix, dirtySuffix string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commitSuffix = "+" + setting.Value[:min(7, len(setting.Value))]
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirtySuffix = ".dirty"
			}
		}
	}
	return Release + commitSuffix + dirtySuffix
}
