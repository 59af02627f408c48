package teamfile

import (
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/textx"
)

// rememberSecrets has what the file treats as a secret masked in the output of every tool. A tool sees only its own
// settings, already expanded, though it may inherit a variable that is another's key, or read the file.
func (b *builder) rememberSecrets() {
	secret.RememberVariables(b.opts.HideEnv)
	for _, entry := range agentsIn(b.text) {
		secret.RememberVariables(textx.Variables(string(member(entry, "provideroptions"))))
	}
	for _, e := range b.file.Tools {
		rememberSettings(e.Env)
	}
	for _, e := range b.file.MCP {
		rememberSettings(e.Env)
		rememberSettings(e.Headers)
		rememberSetting("url", e.URL)
		if e.OAuth != nil {
			rememberSetting("client_secret", string(e.OAuth.ClientSecret))
		}
	}
}

func rememberSettings(settings map[string]word) {
	for name, value := range settings {
		rememberSetting(name, string(value))
	}
}

// rememberSetting takes a value as the file has it. Each variable in a credential is a secret too.
func rememberSetting(name, written string) {
	secret.Remember(name, textx.Expand(written))
	if secret.IsCredential(name) {
		secret.RememberVariables(textx.Variables(written))
	}
}
