package main

import (
	"runtime/debug"
	"testing"
)

func TestVersionNamesTheCommitWhenTheBuildHasOne(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for want, settings := range map[string][]debug.BuildSetting{
		"":                                 nil,
		" (commit 0123456789ab)":           {commit, {Key: "vcs.modified", Value: "false"}},
		" (commit 0123456789ab, modified)": {commit, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := commitNote(&debug.BuildInfo{Settings: settings}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
