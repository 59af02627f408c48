package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// askedOfClaude returns the body that ask would send, and the text of its user's message.
func askedOfClaude(t *testing.T, stdin string, args ...string) (body jsonx.Value, prompt string) {
	t.Helper()
	body = succeed(t, stdin, append([]string{"ask", "--dry-run", "-m", "claude-haiku-4-5"}, args...)...).json().Get("body")
	return jsonx.Compact(body), body.Get("messages").First().Get("content").First().Get("text").Text()
}

func TestTemplateFillsItsParametersOnce(t *testing.T) {
	isolate(t)
	t.Setenv("PRICE", "expanded")
	const code = `$5 $PRICE ${PRICE} $$ {a} {{ a }} {{.Name}} {{"a":1}} {{}} C:\`
	exits(t, 0, "templates", "save", "tr", code+"{{Language}}: {{input}}", "-p", "language=French")

	_, prompt := askedOfClaude(t, "\n \n  indented\n", "-t", "tr")
	check.Equal(t, "with the default", prompt, code+"French:   indented")
	_, prompt = askedOfClaude(t, "{{language}} $1", "-t", "TR", "-p", "LANGUAGE={{input}},a=b", "words")
	check.Equal(t, "with values that look like more", prompt, code+"{{input}},a=b: {{language}} $1\n\nwords")
	_, prompt = askedOfClaude(t, "", "-t", "tr", "-p", "language=", "-p", "input=x")
	check.Equal(t, "with an empty value", prompt, code+": x")

	exits(t, 0, "templates", "save", "plain", "Summarise.")
	_, prompt = askedOfClaude(t, "piped", "-t", "plain", "Briefly.")
	check.Equal(t, "with no place for the input", prompt, "piped\n\nSummarise.\n\nBriefly.")
}

func TestTemplateNamesAParameterThatIsWrong(t *testing.T) {
	isolate(t)
	exits(t, 0, "templates", "save", "tr", "Into {{language}}: {{input}}", "-s", "Be {{tone}}.")
	ask := func(args ...string) string {
		return exits(t, exitUsage, append([]string{"ask", "--simulate", "-t", "tr"}, args...)...).stderr
	}
	check.Contains(t, ask(), "{{input}}", "-p language=", "-p tone=")
	check.Lacks(t, ask("-s", "Mine"), "tone")
	check.Contains(t, ask("-p", "langage=x", "Hi"), "{{langage}}", `did you mean "language"`)
	check.Contains(t, ask("-p", "input=x", "Hi"), "input is given twice")
	check.Contains(t, ask("-p", "tone=x", "-p", "Tone=y", "Hi"), "tone is given twice")
	check.Contains(t, exits(t, exitUsage, "templates", "save", "x", "Hi", "-p", "who=me").stderr, "{{who}}")
}

func TestTemplateIsBlamedForItsOwnMistakes(t *testing.T) {
	isolate(t)
	exits(t, 0, "templates", "save", "system", "-s", "Translate: {{input}}")
	check.Contains(t, exits(t, exitUsage, "ask", "--simulate", "-t", "system", "Hi").stderr, "needs a prompt too")
	exits(t, 0, "templates", "save", "stray", "Hi", "--fallback", "llama3")
	check.Contains(t, exits(t, exitUsage, "ask", "--simulate", "-t", "stray").stderr, "the template's fallback")
}

func TestAPipeThatIsNotReadCostsNoTemplateItsPrompt(t *testing.T) {
	isolate(t)
	save := []string{"templates", "save", "sum", "--max-tokens", "50", "--force"}
	check.Contains(t, succeed(t, "Unread", save...).stderr, "It has no prompt")
	succeed(t, "Valuable", append(save, "-")...)
	check.Contains(t, commandExits(t, exitUsage, "Unread", save...).stderr, "would lose its prompt")
	check.Contains(t, exits(t, 0, "templates", "show", "sum").stdout, "Valuable")
}

func TestAFileIsATemplatesInput(t *testing.T) {
	isolate(t)
	exits(t, 0, "templates", "save", "sum", "Summarise: {{input}}")
	body, _ := askedOfClaude(t, "", "-t", "sum", "-f", write(t, "kites.txt", "Kites fly."))
	check.Contains(t, string(body), "Summarise:", "Kites fly.")
}

func TestFlagsOverrideATemplate(t *testing.T) {
	isolate(t)
	exits(t, 0, "templates", "save", "t", "-s", "Saved.", "-m", "claude-haiku-4-5", "--temperature", "1",
		"--max-tokens", "77", "--schema", `{"type":"object","properties":{"kept":{"type":"string"}}}`)
	saved := jsonx.Compact(exits(t, 0, "ask", "--dry-run", "-t", "t", "Hi").json().Get("body"))
	check.Contains(t, saved, "Saved.", "claude-haiku-4-5", `"temperature":1`, `"max_tokens":77`, "kept")

	own, _ := askedOfClaude(t, "", "-t", "t", "-s", "", "--temperature", "0", "--schema", "", "Hi")
	check.Contains(t, own, `"temperature":0`, `"max_tokens":77`)
	check.Lacks(t, own, "Saved.", "kept")
	check.Contains(t, exits(t, 0, "ask", "--dry-run", "-t", "t", "-m", "gpt-6-luna", "Hi").stdout, "gpt-6-luna")
}

func TestSavingKeepsAnyText(t *testing.T) {
	isolate(t)
	for _, text := range []string{
		"a\nb", "a\n", "a\n\n\n", "\n a", "  a\nb", "a\r\nb", "a \nb\t", "- a", "# a", "a: b", "null", "007", "1e3", "true",
		"{{input}}", `"a" 'b' \n`, "é 😀 \u2028 \u0085 \u00a0", "\x1b[2J\u202e", "a\n---\nb", "? a", "<<", "\uFEFFa", "\ta\n\tb",
	} {
		exits(t, 0, "templates", "save", "--force", "-s", text+"{{v}}", "-p", "v="+text, "--", "t", text)
		shown := exits(t, 0, "templates", "show", "t", "--json").json()
		check.Equal(t, "the prompt", shown.Get("prompt").Text(), text)
		check.Equal(t, "the system prompt", shown.Get("system").Text(), text+"{{v}}")
		check.Equal(t, "the default", shown.Get("defaults").Get("v").Text(), text)
		check.Lacks(t, exits(t, 0, "templates", "show", "t").stdout+exits(t, 0, "templates", "list").stdout, "\x1b", "\u202e")
	}
}

func TestSavingStaysInTheFolderAndReplacesOnlyWhenTold(t *testing.T) {
	isolate(t)
	t.Setenv("AGX_TEMPLATES", "mine")
	outside, err := filepath.Abs(write(t, "outside.yaml", "prompt: Outside"))
	check.NoError(t, err)
	for _, name := range []string{"", ".", "..", "../outside", `..\outside`, outside, "a/b", ".hidden", ".yaml", "a.yaml.yaml"} {
		check.Contains(t, exits(t, exitUsage, "templates", "save", "--force", name, "Hi").stderr, "is no name")
		check.Contains(t, exits(t, exitUsage, "ask", "--simulate", "-t", name, "Hi").stderr, "there is no template")
	}
	exits(t, exitUsage, "templates", "save", "empty")

	check.NoError(t, os.Mkdir("mine", 0o700))
	write(t, "mine/Note.YML", "prompt: Old")
	check.Contains(t, exits(t, exitUsage, "templates", "save", "note", "New").stderr, "--force")
	check.Equal(t, "the template", exits(t, 0, "templates", "show", "note").stdout, "prompt: Old\n")
	succeed(t, "\uFEFFNew\r\nlines\r\n", "templates", "save", "note", "-", "--force")
	check.Equal(t, "the prompt", exits(t, 0, "templates", "list", "--json").json().First().Get("prompt").Text(), "New\nlines")
	files, err := filepath.Glob("mine/*")
	check.NoError(t, err)
	check.Equal(t, "the files", files, []string{filepath.Join("mine", "Note.YML")})

	write(t, "mine/twice.yaml.yaml", "prompt: Twice")
	check.Contains(t, exits(t, 0, "templates", "show", "twice.yaml").stdout, "Twice")

	write(t, "mine/Note.yaml", "prompt: Other")
	check.Contains(t, exits(t, exitUsage, "templates", "show", "note").stderr, "Note.YML", "Note.yaml")
}

func TestTemplateAsPeopleSaveIt(t *testing.T) {
	t.Setenv("AGX_TEMPLATES", isolate(t))
	const clean = "prompt: |\n  Café, {{count}} lines:\n  {{input}}\ndefaults: {count: 3}\nmax_tokens: 50\nreasoning: none\n"
	windows := "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")
	for name, content := range map[string]string{
		"a.yaml": clean,
		"b.yml":  windows,
		"C.YAML": testkit.UTF16(binary.LittleEndian, windows),
		"d.yaml": testkit.UTF16(binary.BigEndian, clean),
		"e.yaml": strings.NewReplacer("prompt", "Prompt", "max_tokens", "maxTokens", "count:", "Count:", "none", "None").Replace(clean),
	} {
		body, prompt := askedOfClaude(t, "", "-t", strings.ToLower(write(t, name, content)[:1]), "kites")
		check.Equal(t, "the prompt of "+name, prompt, "Café, 3 lines:\nkites\n")
		check.Contains(t, body, `"max_tokens":50`)
	}
}

func TestATemplatesMistakeNamesItsLine(t *testing.T) {
	t.Setenv("AGX_TEMPLATES", isolate(t))
	write(t, "good.yaml", "prompt: Hi")
	for _, line := range []string{
		"temperature: 3", "max_tokens: -1", "reasoning: lots", "reasoning: {efort: low}", "fallback: ['']", "colour: x",
		"defaults: {who: me}", "schema: {type: 5}", "system: {{input}}",
	} {
		write(t, "bad.yaml", "prompt: Hi\n"+line)
		check.Contains(t, exits(t, exitUsage, "ask", "--simulate", "-t", "bad").stderr, "bad.yaml:2")
	}
	check.Contains(t, exits(t, exitUsage, "ask", "-t", write(t, "void.yaml", ""), "Hi").stderr, "is empty")
	listed := exits(t, 0, "templates", "list")
	check.Contains(t, listed.stdout, "good")
	check.Contains(t, listed.stderr, "bad.yaml:2")
}
