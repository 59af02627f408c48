package teamfile

import (
	"net/url"
	"os"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// This file has the checks that agent.Team.Validate cannot make, because they concern how the file is written.

const (
	maxTemperature = 2
	maxCorrections = 10
)

// checkLimits refuses a limit that is empty or zero. In Go that means "not set", but someone who writes "usd: 0" does
// not mean to lift the limit.
func checkLimits(team jsonx.Value) error {
	for name, value := range member(team, "limits").Members() {
		if !value.Present() || isZero(value) {
			return errs.Invalid("limits."+name, "give a limit above 0, or leave the key out")
		}
	}
	return nil
}

// isZero knows every way to write a number or an amount, such as 0, 0.00 and "$0".
func isZero(value jsonx.Value) bool {
	amount, err := agx.ParseUSD(strings.Trim(string(value), `"$`))
	return err == nil && amount.IsZero()
}

// checkApprovals refuses "approval:" with no value, which looks like a guard and would be read as false.
func checkApprovals(team jsonx.Value) error {
	for path, entry := range toolsAndServers(team) {
		if approval := member(entry, "approval"); approval != nil && !approval.Present() {
			return errs.Invalid(path+".approval", "write true or false")
		}
		if rule := member(entry, "approvalwhen"); rule != nil && rule.Kind() != '{' {
			return errs.Invalid(path+".approval_when", "write a JSON Schema that the arguments are to fit")
		}
	}
	return nil
}

func (e agentEntry) check(path string) error {
	if e.MaxTokens < 0 {
		return errs.Invalid(path+".max_tokens", "it cannot be negative")
	}
	if e.Temperature != nil && (*e.Temperature < 0 || *e.Temperature > maxTemperature) {
		return errs.Invalid(path+".temperature", "it is from 0 to %d", maxTemperature)
	}
	if e.Corrections != nil && (*e.Corrections < 0 || *e.Corrections > maxCorrections) {
		return errs.Invalid(path+".corrections", "it is from 0 to %d", maxCorrections)
	}
	if e.TopP != nil && (*e.TopP < 0 || *e.TopP > 1) {
		return errs.Invalid(path+".top_p", "it is from 0 to 1")
	}
	for _, provider := range sortedKeys(e.ProviderOptions) {
		options := jsonx.Value(e.ProviderOptions[provider])
		if !options.IsObject() {
			return errs.Invalid(path+".provider_options."+provider, "expected a provider's name, with its options under it")
		}
		if err := checkVariables(path+".provider_options."+provider, string(options)); err != nil {
			return err
		}
	}
	if e.Reasoning == nil {
		return nil
	}

	// agx.Reasoning keeps unknown keys where the rest of the file refuses them. The first is enough to report.
	for key := range jsonx.Value(e.Reasoning.Extra).Members() {
		return errs.Invalid(path+".reasoning."+key, "unknown key%s", textx.Suggest(key, jsonx.KeysOf[agx.Reasoning]()))
	}
	return nil
}

// check is only for a tool that an agent uses, since it needs the variables to be set.
func (e toolEntry) check(path string) error {
	if e.MaxOutput < 0 {
		return errs.Invalid(path+".max_output", "it cannot be negative")
	}
	if (e.Asks || e.Fatal) && len(e.Command) == 0 {
		return errs.Invalid(path, "asks and fatal are for a tool with a command")
	}
	return checkValues(path+".env", e.Env)
}

// checkShape refuses keys that do not go together.
func (e mcpEntry) checkShape(path string) error {
	hasCommand := len(e.Command) > 0
	hasURL := e.URL != ""
	switch {
	case hasCommand == hasURL:
		return errs.Invalid(path, "an MCP server needs either a command or a url")
	case hasURL && len(e.Env) > 0:
		return errs.Invalid(path+".env", "a server with a url takes headers, not env")
	case hasCommand && len(e.Headers) > 0:
		return errs.Invalid(path+".headers", "a server with a command takes env, not headers")
	case hasCommand && e.OAuth != nil:
		return errs.Invalid(path+".oauth", "a server with a command takes env, not oauth")
	case e.OAuth != nil:
		return e.OAuth.checkShape(path + ".oauth")
	}
	return nil
}

// check is only for a server that an agent uses, since it needs the variables to be set. It follows checkShape.
func (e mcpEntry) check(path string) error {
	if e.URL == "" {
		return checkValues(path+".env", e.Env)
	}
	if err := checkVariables(path+".url", e.URL); err != nil {
		return err
	}
	if err := checkValues(path+".headers", e.Headers); err != nil {
		return err
	}
	if !isHTTPAddress(textx.Expand(e.URL)) {
		return errs.Invalid(path+".url", "expected an http:// or https:// address")
	}
	if e.OAuth != nil {
		return e.OAuth.check(path + ".oauth")
	}
	return nil
}

func isHTTPAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func checkValues(path string, values map[string]word) error {
	for _, name := range sortedKeys(values) {
		if err := checkVariables(path+"."+name, string(values[name])); err != nil {
			return err
		}
	}
	return nil
}

// checkVariables refuses a ${NAME} that is not set, which would silently expand to nothing.
func checkVariables(path, text string) error {
	for _, name := range textx.Variables(text) {
		if _, set := os.LookupEnv(name); !set {
			return errs.Invalid(path, "the variable %s is not set", name)
		}
	}
	return nil
}
