package config

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
	"github.com/agx-framework/agx/provider/bedrock"
	"github.com/agx-framework/agx/provider/vertex"
)

// Config is the content of agx.yaml. The zero value is that of an empty file.
//
// A program may change it at any time, which has no effect on the clients that were already made of it. It is not
// safe for concurrent use while it is being changed.
type Config struct {
	// Model answers the requests that name no model. If it is empty, they fail: see [Config.DefaultModel].
	Model string `json:"model"`
	// Aliases maps a name to a model, with or without a provider's prefix. One alias may lead to another.
	Aliases map[string]string `json:"aliases"`
	// Pools maps a name to models that share its requests. In the file, a member may be just a model's name.
	Pools map[string]agx.Pool `json:"pools"`
	// Providers holds entries under the names that models use as a prefix. They add to, or adjust, the providers
	// that always exist: openai, claude, openai-chat, azure, google, vertex, bedrock and the presets.
	// [Load] never leaves it nil.
	Providers map[string]Provider `json:"providers"`
	// Models holds, by a model's name, JSON to lay over its [agx.ModelInfo]. A name that the catalogue lacks adds a
	// model.
	Models map[string]json.RawMessage `json:"models"`
	// Retries is how often a call is repeated after a transient failure. Nil means twice, and 0 never.
	Retries *int `json:"retries"`
	// Strict refuses every request that would have to be changed to be sent, as Strict in [agx.Request] does for one.
	Strict bool `json:"strict"`
	// Limits bounds the size of a request. A zero field has its default.
	Limits agx.Limits `json:"limits"`
	// Store is a file's path or a postgres:// URL, or empty for the default file. [Load] expands each ${VARIABLE} in
	// it, and lets AGX_STORE override it. This package opens no store: pass it to Open of package store/auto.
	Store string `json:"store"`
	// ReplyCache has the agx command use the store's reply cache. In Go, add store.Store.ReplyCache to the client.
	ReplyCache bool `json:"reply_cache"`
	// ReplyCacheTTL is how long that cache uses a reply, as in "1h". Empty is the default.
	ReplyCacheTTL string `json:"reply_cache_ttl"`
	// ReplyCacheMB bounds that cache's size, in MiB. Zero is the default.
	ReplyCacheMB int `json:"reply_cache_mb"`
	// HTTPClient makes every provider's requests. Nil is a client that all providers share. Package replay has
	// clients that record, and that answer from recordings.
	HTTPClient *http.Client `json:"-"`
	// AWSCredentials gives a Bedrock entry that has no key its credentials, by its Profile, which may be empty. Set it to
	// Find of package awsauth. It is called when a client is made, so it must look for nothing yet.
	AWSCredentials func(profile string) bedrock.Credentials `json:"-"`
	// GoogleCredentials does the same for Vertex AI, by an entry's CredentialsFile. Set it to Find of package googleauth.
	GoogleCredentials func(file string) vertex.Credentials `json:"-"`

	// source is the file, which gives an error its line. It is nil if there was none.
	source    *yamlx.Document
	simulated bool
	// storeVariables names the variables that were expanded in Store.
	storeVariables []string
}

// Load reads the configuration file at a path. With no path it reads the file that $AGX_CONFIG names, or else the
// first that exists of ./agx.yaml, ./agx.yml and agx/agx.yaml in the user's configuration folder. If there is none, the
// configuration is empty.
//
// Bad YAML, an unknown key or a value of the wrong type gives an *[agx.Error] of kind invalid_input that names the
// line. What the entries under providers, pools and models mean is checked only by [Config.Client].
func Load(path string) (*Config, error) {
	c := new(Config)
	path = File(path)
	if path != "" {
		if err := c.readFile(path); err != nil {
			return nil, err
		}
	}

	if c.Providers == nil {
		c.Providers = map[string]Provider{}
	}
	c.storeVariables = textx.Variables(c.Store)
	c.Store = cmp.Or(os.Getenv("AGX_STORE"), textx.Expand(c.Store))
	return c, nil
}

// File returns the path of the file that [Load] reads when it is given a path, or "" if it reads none. A file that the
// path or $AGX_CONFIG names need not exist.
func File(path string) string { return cmp.Or(path, os.Getenv("AGX_CONFIG"), findFile()) }

func (c *Config) readFile(path string) error {
	source, err := yamlx.ReadFile(path)
	if err != nil {
		return err
	}
	c.source = source
	if source.JSON.Get("model_list").Present() {
		return source.Locate(errs.Invalid("model_list", "this key is LiteLLM's; in its place, put endpoints under "+
			"providers, names under aliases, and deployments that share a name under pools"))
	}
	return yamlx.Decode(source, c)
}

// findFile returns the first of the usual paths at which there is a file, or "".
func findFile() string {
	candidates := []string{"agx.yaml", "agx.yml"}
	if folder, err := os.UserConfigDir(); err == nil {
		candidates = append(candidates, filepath.Join(folder, "agx", "agx.yaml"))
	}

	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
