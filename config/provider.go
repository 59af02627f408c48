package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/textx"
)

// Provider is an entry under providers. Every field is optional. In BaseURL, APIKey, the values of Headers and the
// fields of the clouds, each ${VARIABLE} is replaced from the environment when a client is made.
type Provider struct {
	// Type is openai, claude, openai-chat, azure, google, vertex, bedrock, or the name of one of openaichat.Presets, in
	// any letter case. It defaults to the entry's name if that is one of those, and else to openai-chat, which then needs
	// BaseURL. It is openai-chat too for an entry that is named google, vertex or bedrock, and whose BaseURL holds
	// /openai or ends in /v1 or /openapi.
	Type string `json:"type"`
	// BaseURL is the server's address, which for OpenAI's protocols includes the version, as in /v1. It defaults to
	// the type's own. An entry that is named for its type first tries the vendor's variable, such as OPENAI_BASE_URL.
	BaseURL string `json:"base_url"`
	// APIKeyEnv names the variable that holds the key. It defaults to the type's usual one, such as GROQ_API_KEY,
	// except in an entry with both a name and an address of its own, which is given no key unasked. Azure's variable
	// serves every entry of that type.
	APIKeyEnv string `json:"api_key_env"`
	// APIKey is the key itself. It takes precedence over APIKeyEnv.
	APIKey string `json:"api_key"`
	// KeyHeader is the header that carries the key. It defaults to the API's own.
	KeyHeader string `json:"key_header"`
	// Headers are sent with every call, except those whose value is empty.
	Headers map[string]string `json:"headers"`
	// Version is the header anthropic-version, and defaults as in package claude. Other types ignore it.
	Version string `json:"version"`
	// Quirks turns flags of openaichat.Quirks on or off, by their JSON names. The others stay as in the preset that
	// Type names, or else in the one that has this address. Types that do not speak Chat Completions ignore it.
	Quirks map[string]bool `json:"quirks"`

	// Region is Bedrock's. It defaults to $AWS_REGION, $AWS_DEFAULT_REGION, or that of the profile.
	Region string `json:"region"`
	// Profile names the one in AWS's shared files that a Bedrock entry signs with, in place of the default credentials.
	Profile string `json:"profile"`
	// Project is Vertex AI's. It defaults to $GOOGLE_CLOUD_PROJECT, or that of the credentials.
	Project string `json:"project"`
	// Location is Vertex AI's. It defaults to $GOOGLE_CLOUD_LOCATION, $GOOGLE_CLOUD_REGION, or global.
	Location string `json:"location"`
	// CredentialsFile is the path of the JSON file that a Vertex AI entry uses in place of the default credentials.
	CredentialsFile string `json:"credentials_file"`

	// Concurrent bounds one client's calls in flight to this provider. Zero sets no bound.
	Concurrent int `json:"concurrent"`
	// PerMinute spaces one client's calls evenly, at this many a minute. Zero sets no bound.
	PerMinute int `json:"per_minute"`
	// FirstByteTimeout bounds the wait for a reply to begin. It is written as in "90s", and defaults to ten minutes.
	FirstByteTimeout string `json:"first_byte_timeout"`
	// IdleTimeout bounds a silence within a reply. It is written as in "90s", and defaults to five minutes.
	IdleTimeout string `json:"idle_timeout"`
	// MaxEventBytes bounds one event of a stream. It defaults to 64 MiB.
	MaxEventBytes int `json:"max_event_bytes"`
	// MaxReplyBytes bounds a whole reply. It defaults to 256 MiB.
	MaxReplyBytes int `json:"max_reply_bytes"`
}

// ErrUnknownProvider says that a name is not that of a built-in provider, a preset or an entry. Test for it with
// [errors.Is].
var ErrUnknownProvider = errors.New("unknown provider")

// UseProvider makes sure that Providers has an entry for a provider. It returns the entry's name, which is the prefix
// to give a model, as in "ollama:llama3". That is the name of the entry that it matches, exactly or else in another
// letter case, and otherwise the built-in name that it stands for, or the name in lower case.
//
// A base URL that is not empty replaces the entry's, and with one any name will do: it is then a server of Chat
// Completions. Without one, an unknown name gives an *[agx.Error] of kind invalid_input that wraps
// [ErrUnknownProvider], and changes nothing. The rest of the entry is checked by [Config.Client].
func (c *Config) UseProvider(name, baseURL string) (canonicalName string, err error) {
	name = c.entryName(name)
	entry := c.Providers[name]
	entry.BaseURL = cmp.Or(baseURL, entry.BaseURL)

	if _, known := kindNamed(name); !known && entry.Type == "" && entry.BaseURL == "" {
		return "", &agx.Error{
			Kind:    agx.KindInvalidInput,
			Message: fmt.Sprintf("the provider %q is not built in, a preset or configured, so it needs a base URL", name),
			Err:     ErrUnknownProvider,
		}
	}

	if c.Providers == nil {
		c.Providers = map[string]Provider{}
	}
	c.Providers[name] = entry
	return name, nil
}

// entryName returns the name under which a provider has its entry, or should get one.
func (c *Config) entryName(name string) string {
	if _, configured := c.Providers[name]; configured {
		return name
	}
	for _, entry := range slices.Sorted(maps.Keys(c.Providers)) {
		if strings.EqualFold(entry, name) {
			return entry
		}
	}
	if k, known := kindNamed(name); known {
		return k.name
	}
	return strings.ToLower(name)
}

// newProvider builds the provider of one entry.
func (c *Config) newProvider(name string, entry Provider, models *catalog.Catalog) (agx.Provider, error) {
	path := "providers." + name
	k, err := entry.kind(name)
	if err != nil {
		return nil, err
	}

	if err := entry.checkCloudFields(path, k); err != nil {
		return nil, err
	}
	isOffline := c.simulated || playback.Of(c.HTTPClient) != nil
	if err := entry.emptyCloudField(path); err != nil && !isOffline {
		return unusable{cause: err}, nil // only its calls fail, since a program may never use it
	}
	if lacksAddress(name, entry, k) && !c.addressesSimulator() {
		return unaddressed{path: path, baseURL: entry.BaseURL}, nil
	}

	// This must go by the address that the entry itself gives, before any default is filled in.
	isVendors := standsForVendor(name, entry, k)

	entry.BaseURL = cmp.Or(textx.Expand(entry.BaseURL), k.baseURL)
	if name == k.name && k.readEnvironment != nil {
		k.readEnvironment(&entry)
	}

	options, err := entry.httpOptions(path)
	if err != nil {
		return nil, err
	}
	options.Client = c.HTTPClient

	s := settings{path: path, entry: entry, http: options, models: models, config: c}
	if c.addressesSimulator() {
		return k.constructSimulated(s)
	}
	s.key, s.http.Key = findKey(name, entry, k, isVendors)
	return k.construct(s)
}

// httpOptions converts the fields that every kind of provider takes. The path is the entry's, for errors.
func (p Provider) httpOptions(path string) (agx.HTTPOptions, error) {
	headers, err := expandHeaders(path+".headers", p.Headers)
	if err != nil {
		return agx.HTTPOptions{}, err
	}
	firstByteTimeout, err := parseTimeout(path+".first_byte_timeout", p.FirstByteTimeout)
	if err != nil {
		return agx.HTTPOptions{}, err
	}
	idleTimeout, err := parseTimeout(path+".idle_timeout", p.IdleTimeout)
	if err != nil {
		return agx.HTTPOptions{}, err
	}

	return agx.HTTPOptions{
		KeyHeader:        p.KeyHeader,
		Headers:          headers,
		FirstByteTimeout: firstByteTimeout,
		IdleTimeout:      idleTimeout,
		MaxEventBytes:    p.MaxEventBytes,
		MaxReplyBytes:    p.MaxReplyBytes,
	}, nil
}

// parseTimeout returns 0, which stands for the default, if there is no text.
func parseTimeout(path, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	var timeout jsonx.Duration
	if err := timeout.UnmarshalJSON(jsonx.Quote(text)); err != nil {
		return 0, errs.Invalid(path, "%v", err)
	}
	return time.Duration(timeout), nil
}
