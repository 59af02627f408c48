package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release script, through the linker. Other builds go by the module's version.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the platform and the commit",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			info, known := debug.ReadBuildInfo()
			if !known {
				info = new(debug.BuildInfo)
			}
			name := cmp.Or(version, info.Main.Version, "unknown")
			a.say("agx %s %s %s/%s%s\n", name, runtime.Version(), runtime.GOOS, runtime.GOARCH, commitNote(info))
		},
	}
}

// commitNote is empty for a build that Go could not tie to a commit.
func commitNote(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}

	commit := settings["vcs.revision"]
	if commit == "" {
		return ""
	}
	if settings["vcs.modified"] == "true" {
		return fmt.Sprintf(" (commit %.12s, modified)", commit)
	}
	return fmt.Sprintf(" (commit %.12s)", commit)
}
