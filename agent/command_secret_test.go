//go:build unix

package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestCommandMasksWhatItPrints(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "own-4471-value")
	t.Setenv("SIDE_DOOR", "hidden-9082-value")
	folder := t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(folder, "settings"), []byte("own-4471-value hidden-9082-value"), 0o600))

	for script, want := range map[string]string{
		`echo $TILL_TOKEN $SITE`:                           "**** north-12",
		`echo $TILL_TOKEN; echo $TILL_TOKEN >&2; exit 1`:   "exit status 1\n****\n****",
		`cat settings`:                                     "**** ****",
		`printf %s $TILL_TOKEN | base64`:                   "****",
		`printf %36s%s '' $TILL_TOKEN`:                     strings.Repeat(" ", 36) + "****\n[12 more bytes were cut off]",
		`printf %8188s%s '' $TILL_TOKEN >&2; exit 1`:       "exit status 1\n" + strings.Repeat(" ", 8188) + "****\n[12 more bytes were cut off]",
		`printf '\211PNG\r\n\032\n%s' $TILL_TOKEN; exit 1`: "exit status 1\n\n\uFFFDPNG\r\n\x1a\n****",
	} {
		c := commandScript(script)
		c.Dir = folder
		c.Env = map[string]string{"TILL_TOKEN": "given-5530-value", "SITE": "north-12"}
		c.HideEnv = []string{"SIDE_DOOR"}
		c.MaxOutput = 40
		check.Equal(t, script, commandResult(t, c, "{}").Output, want)
	}
}

func TestCommandLeavesAFileAsItIs(t *testing.T) {
	c := commandScript(`printf '\211PNG\r\n\032\n%s' $TILL_TOKEN`)
	c.Env = map[string]string{"TILL_TOKEN": "given-5530-value"}
	check.Equal(t, "the file", string(commandResult(t, c, "{}").Files[0].Data), "\x89PNG\r\n\x1a\ngiven-5530-value")
}

func TestCommandGetsADatabaseOnlyOnPurpose(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://db.test/shop")
	c := commandScript(`echo "${#DATABASE_URL} <$DATABASE_URL>"`)
	check.Equal(t, "by default", commandResult(t, c, "{}").Output, "0 <>")
	c.Env = map[string]string{"DATABASE_URL": os.Getenv("DATABASE_URL")}
	check.Equal(t, "through Env", commandResult(t, c, "{}").Output, "23 <****>")
}

func TestAGoToolsSecretIsMasked(t *testing.T) {
	const token = "tok-7Hq2-Lm29xTz"
	t.Setenv("BANK_TOKEN", token)
	tools := []*agent.Tool{
		toolOf("prints", func(context.Context) (string, error) { return "signed with " + token, nil }),
		toolOf("fails", func(context.Context) (string, error) { return "", errors.New("401 for ?token=" + token) }),
		toolOf("doubts", func(context.Context) (string, error) { return "", fmt.Errorf("%s: %w", token, agent.ErrUnknownOutcome) }),
	}
	r := scripted(t, solo(tools...), calling("prints", "fails", "doubts"))
	r.run(agent.StatusWaiting)
	var export strings.Builder
	check.NoError(t, r.Store().Export(t.Context(), &export))
	check.Lacks(t, export.String(), token)
	check.Equal(t, "masks", strings.Count(export.String(), "****"), 3)
}
