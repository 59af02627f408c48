package harness

import (
	"cmp"
	"os"
	"path/filepath"
)

// Options describes a process. It inherits no key and no configuration.
type Options struct {
	// Dir is its working folder and its home. It is required.
	Dir string
	// Store is a path or a URL, and defaults to agx.db in Dir.
	Store string
	// Provider is the loopback base URL of every provider. With none, the process simulates them.
	Provider string
	// Args follow the command's name.
	Args []string
	// Env adds NAME=value pairs, which win over those that the other fields set.
	Env []string
}

func (o Options) environment() []string {
	store := cmp.Or(o.Store, filepath.Join(o.Dir, "agx.db"))
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.Dir, "AGX_STORE=" + store}
	if o.Provider != "" {
		env = append(env,
			"OPENAI_BASE_URL="+o.Provider, "OPENAI_API_KEY=test-key",
			"ANTHROPIC_BASE_URL="+o.Provider, "ANTHROPIC_API_KEY=test-key",
		)
	}
	return append(env, o.Env...)
}
