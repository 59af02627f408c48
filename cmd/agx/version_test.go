package main

import (
	"runtime/debug"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestVersionNamesTheCommitWhenTheBuildHasOne(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for want, settings := range map[string][]debug.BuildSetting{
		"":                                 nil,
		" (commit 0123456789ab)":           {commit, {Key: "vcs.modified", Value: "false"}},
		" (commit 0123456789ab, modified)": {commit, {Key: "vcs.modified", Value: "true"}},
	} {
		check.Equal(t, "note", commitNote(&debug.BuildInfo{Settings: settings}), want)
	}
}
