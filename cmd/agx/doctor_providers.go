package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/provider/openaichat"
)

// keyState says whether a provider's requests would have a key.
type keyState string

const (
	keySet     keyState = "set"
	keyMissing keyState = "missing"
	// keyNone says that its requests go without one, as to a local server.
	keyNone keyState = "none"
)

// heldRequest is a transport that sends nothing, and keeps the headers of the last request that it was given.
type heldRequest struct{ header http.Header }

func (h *heldRequest) RoundTrip(req *http.Request) (*http.Response, error) {
	h.header = req.Header
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, errors.New("the request was held back")
}

// providerExaminer learns of keys by having a real client make a request that goes nowhere. A key has many sources,
// with rules for which may go where, and so the answer cannot differ from what a call would find.
type providerExaminer struct {
	cfg    *config.Config
	client *agx.Client
	held   *heldRequest
}

func newProviderExaminer(cfg *config.Config) (*providerExaminer, error) {
	e := &providerExaminer{cfg: cfg, held: new(heldRequest)}
	unsent := *cfg
	unsent.Model = cfg.DefaultModel()
	unsent.Retries = new(0)
	unsent.Strict = false
	unsent.HTTPClient = &http.Client{Transport: e.held}

	client, err := unsent.Client()
	e.client = client
	return e, err
}

// checkAll returns the two vendors, the configuration's entries, those in use, and any preset that has a key.
func (e *providerExaminer) checkAll(ctx context.Context, inUse []string) []finding {
	wanted := slices.Concat([]string{"openai", "claude"}, slices.Sorted(maps.Keys(e.cfg.Providers)), inUse)
	others := []string{"azure"}
	for _, preset := range openaichat.Presets() {
		others = append(others, preset.Name)
	}

	var findings []finding
	seen := map[string]bool{}
	for i, name := range slices.Concat(wanted, others) {
		target, err := e.client.Resolve(name + ":model")
		if err != nil || seen[target.Provider] {
			continue
		}
		seen[target.Provider] = true
		if found := e.check(ctx, target); i < len(wanted) || found.Key == keySet {
			findings = append(findings, found)
		}
	}
	return findings
}

func (e *providerExaminer) check(ctx context.Context, target agx.Target) finding {
	found := finding{Kind: "provider", Name: target.Provider}
	req := &agx.Request{Model: target.Provider + ":" + target.Model, Messages: []agx.Message{agx.User("?")}}
	if wire, err := e.client.Preview(ctx, req); err == nil {
		if address, err := url.Parse(wire.URL); err != nil || hasStrayPassword(address) {
			return found.with(verdictError, strayPasswordAdvice)
		}
	}
	found.Address = secret.Redact(target.Info.Dialect.Address)
	at := ""
	if found.Address != "" {
		at = ", at " + found.Address
	}

	e.held.header = nil
	_, err := e.client.Do(ctx, req)
	switch {
	case errors.Is(err, agx.KindMissingKey):
		found.Key = keyMissing
		return found.with(verdictUnused, "no key ("+e.whyNoKey(target.Provider, err)+")"+at)
	case e.held.header == nil:
		return found.failedWith(err)
	case e.wasSigned(target.Provider):
		found.Key = keySet
		return found.with(verdictOK, "it has a key"+at)
	}
	found.Key = keyNone
	return found.with(verdictOK, "it is called with no key"+at)
}

// usualVariable matches the names that people give variables, and no vendor's keys.
var usualVariable = regexp.MustCompile(`^([A-Z][A-Z0-9_]*|[a-z][a-z_]*)?$`)

// whyNoKey does not repeat a variable's name that may be the key itself, written under the wrong setting.
func (e *providerExaminer) whyNoKey(provider string, err error) string {
	if !usualVariable.MatchString(e.cfg.Providers[provider].APIKeyEnv) {
		return "api_key_env names no variable that is set; a key itself goes under api_key"
	}
	return agx.AsError(err).Message
}

func (e *providerExaminer) wasSigned(provider string) bool {
	for name := range e.held.header {
		if secret.IsRequestField(name) || strings.EqualFold(name, e.cfg.Providers[provider].KeyHeader) {
			return true
		}
	}
	return false
}
