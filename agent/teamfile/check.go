package teamfile

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

func fault(path, format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

// checkGuards refuses an approval or a limit that would be read as none at all.
func checkGuards(text jsonx.Value) error {
	for name, value := range member(text, "limits").Members() {
		if amount, err := agx.ParseUSD(strings.Trim(string(value), `"$`)); !value.Present() || (err == nil && amount.IsZero()) {
			return fault("limits."+name, "give a limit above 0, or leave the key out")
		}
	}
	for _, section := range [...]string{"tools", "mcp"} {
		for name, entry := range member(text, section).Members() {
			if member(entry, "approval").Kind() == 'n' {
				return fault(section+"."+name+".approval", "write true or false")
			}
		}
	}
	return nil
}

func (e agentEntry) check(path string) error {
	switch {
	case e.MaxTokens < 0:
		return fault(path+".max_tokens", "it cannot be negative")
	case e.Temperature != nil && (*e.Temperature < 0 || *e.Temperature > 2):
		return fault(path+".temperature", "it is from 0 to 2")
	case e.Reasoning != nil:
		for key := range jsonx.Value(e.Reasoning.Extra).Members() {
			return fault(path+".reasoning."+key, "unknown key%s", textx.Suggest(key, jsonx.KeysOf[agx.Reasoning]()))
		}
	}
	return nil
}

func (e toolEntry) check(path string) error {
	if e.MaxOutput < 0 {
		return fault(path+".max_output", "it cannot be negative")
	}
	return checkValues(path+".env", e.Env)
}

func (e mcpEntry) checkShape(path string) error {
	switch {
	case (len(e.Command) == 0) == (e.URL == ""):
		return fault(path, "an MCP server needs either a command or a url")
	case e.URL != "" && len(e.Env) > 0:
		return fault(path+".env", "a server with a url takes headers, not env")
	case e.URL == "" && len(e.Headers) > 0:
		return fault(path+".headers", "a server with a command takes env, not headers")
	}
	return nil
}

// check is only for a server that an agent uses, since it needs the variables to be set.
func (e mcpEntry) check(path string) error {
	if err := cmp.Or(checkVariables(path+".url", e.URL), checkValues(path+".env", e.Env), checkValues(path+".headers", e.Headers)); err != nil || e.URL == "" {
		return err
	}
	if u, err := url.Parse(textx.Expand(e.URL)); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fault(path+".url", "expected an http:// or https:// address")
	}
	return nil
}

func checkValues(path string, values map[string]word) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkVariables(path+"."+name, string(values[name])); err != nil {
			return err
		}
	}
	return nil
}

func checkVariables(path, text string) error {
	for _, name := range textx.Variables(text) {
		if _, set := os.LookupEnv(name); !set {
			return fault(path, "the variable %s is not set", name)
		}
	}
	return nil
}
