package teamfile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/internal/check"
)

// A stored run resumes only while its team's definition has the same bytes, hidden secrets included.
// The first release wrote the JSON file. Never change it.
func TestDefinitionKeepsItsBytes(t *testing.T) {
	t.Setenv("DB_PASS", "made-up-7")
	t.Setenv("TEAM", "blue")
	team, err := teamfile.Load("testdata/definition.yaml", teamfile.Options{})
	check.NoError(t, err)
	want, err := os.ReadFile("testdata/definition.json")
	check.NoError(t, err)
	check.Equal(t, "definition", string(team.Source.Definition), strings.TrimSpace(string(want)))
}
