package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release script.
var version string

func buildInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, &debug.BuildInfo{})
}

func buildVersion() string { return cmp.Or(version, buildInfo().Main.Version, "unknown") }

// commitNote is empty for a build that Go could not tie to a commit.
func commitNote(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	switch commit := settings["vcs.revision"]; {
	case commit == "":
		return ""
	case settings["vcs.modified"] == "true":
		return fmt.Sprintf(" (commit %.12s, modified)", commit)
	default:
		return fmt.Sprintf(" (commit %.12s)", commit)
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the platform and the commit",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			a.say("agx %s %s %s/%s%s\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, commitNote(buildInfo()))
		},
	}
}
