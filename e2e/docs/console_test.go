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
	// quotedOrComment matches what a shell would not read as commands and flags.
	quotedOrComment = regexp.MustCompile(`"[^"]*"|'[^']*'| #.*`)
	// agxCommand captures the arguments of an agx that follows a prompt or an operator, and any NAME=value words.
	agxCommand = regexp.MustCompile(`(?:^\$|[|&;(])\s*(?:\w+=\S*\s+)*(?:\./)?agx ([^|&;)]*)`)
)

// commandLine is the lines of api/cli.txt, which the command's own tests keep true.
// Each is a command, such as "agx agent run", or a command with one of its flags.
type commandLine []string

func (c commandLine) hasFlag(command, flag string) bool {
	return slices.ContainsFunc(c, func(line string) bool {
		return strings.HasPrefix(line, command+" "+flag+" ")
	})
}

func (c commandLine) needsSubcommand(command string) bool {
	if command == "agx eval" { // it takes a suite's file too
		return false
	}
	return slices.ContainsFunc(c, func(line string) bool {
		return strings.HasPrefix(line, command+" ") && !strings.Contains(line, " -")
	})
}

// unknownWord returns the first word of a shell's line that agx would refuse as a command or a flag, or "".
func (c commandLine) unknownWord(line string) string {
	bare := quotedOrComment.ReplaceAllString(line, "_")
	for _, match := range agxCommand.FindAllStringSubmatch(bare, -1) {
		if word := c.unknownArgument(strings.Fields(match[1])); word != "" {
			return word
		}
	}
	return ""
}

// unknownArgument follows one call of agx down through its subcommands.
func (c commandLine) unknownArgument(arguments []string) string {
	command := "agx"
	for _, word := range arguments {
		switch {
		case word == "-" || word == "--help":
			// Standard input and help are not flags in the record.
		case strings.HasPrefix(word, "-"):
			flag, _, _ := strings.Cut(word, "=")
			if !c.hasFlag(command, flag) {
				return flag
			}
		case slices.Contains(c, command+" "+word):
			command += " " + word
		case c.needsSubcommand(command):
			return word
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
		check.Equal(t, "the unknown word in "+line, cli.unknownWord(line), want)
	}
}
