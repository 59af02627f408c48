package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

var (
	quotedOrComment = regexp.MustCompile(`"[^"]*"|'[^']*'| #.*`)
	agxCommand      = regexp.MustCompile(`(?:^\$|[|&;(])\s*(?:\w+=\S*\s+)*(?:\./)?agx ([^|&;)]*)`)
)

// commandLine is the lines of api/cli.txt, which the command's own tests keep true.
type commandLine []string

func (c commandLine) hasPrefix(prefix string) bool {
	return slices.ContainsFunc(c, func(line string) bool { return strings.HasPrefix(line, prefix) })
}

func (c commandLine) needsSubcommand(command string) bool {
	return slices.ContainsFunc(c, func(line string) bool { return strings.HasPrefix(line, command+" ") && !strings.Contains(line, " -") })
}

// unknownWord returns the first word of a line that agx would refuse as a command or a flag.
func (c commandLine) unknownWord(line string) string {
	for _, match := range agxCommand.FindAllStringSubmatch(quotedOrComment.ReplaceAllString(line, "_"), -1) {
		command := "agx"
		for word := range strings.FieldsSeq(match[1]) {
			switch name, _, _ := strings.Cut(word, "="); {
			case word == "-" || word == "--help":
			case strings.HasPrefix(word, "-"):
				if !c.hasPrefix(command + " " + name + " ") {
					return name
				}
			case slices.Contains(c, command+" "+word):
				command += " " + word
			case c.needsSubcommand(command):
				return word
			}
		}
	}
	return ""
}

func recordedCommandLine(t *testing.T) commandLine {
	record, err := os.ReadFile(filepath.Join(harness.Root(), "api", "cli.txt"))
	check.NoError(t, err)
	return strings.Split(string(record), "\n")
}

func TestConsoleBlocksNameRealCommandsAndFlags(t *testing.T) {
	cli := recordedCommandLine(t)
	// A shell block's lines that set a key are not run, so they are checked here too.
	for _, block := range slices.Concat(blocksIn(t, "console"), blocksIn(t, "sh")) {
		for line := range strings.Lines(asCommands(block.Text)) {
			if block.Language == "sh" {
				line = "$ " + line
			}
			if word := cli.unknownWord(line); word != "" {
				t.Errorf("%s: %s is unknown in %s", placeOf(block), word, line)
			}
		}
	}
}

func TestUnknownWordsAreFound(t *testing.T) {
	cli := recordedCommandLine(t)
	for line, want := range map[string]string{
		`$ agx ask -m x "a --quoted flag" --model=y | grep -v z # --note`: "",
		`$ KEY=... agx ask --simulat`:                                     "--simulat",
		`$ agx export | agx agent aprove ID`:                              "aprove",
		`$ agx log --simulate`:                                            "--simulate",
	} {
		if got := cli.unknownWord(line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
