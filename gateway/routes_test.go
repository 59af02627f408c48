package gateway

import (
	"bytes"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// sample is a good request for a route. It has a body of JSON, or a form, or neither.
type sample struct {
	path, body string
	form       []field
}

// samples has one for each route's pattern.
var samples = map[string]sample{
	"POST /v1/chat/completions":       {body: firstTurn(viaChat)},
	"POST /v1/responses":              {body: firstTurn(viaResponses)},
	"POST /v1/messages":               {body: firstTurn(viaMessages)},
	"POST /v1/responses/input_tokens": {body: firstTurn(viaResponses)},
	"POST /v1/messages/count_tokens":  {body: firstTurn(viaMessages)},
	"POST /v1/embeddings":             {body: `{"model":"` + embeddingModel + `","input":"Hello"}`},
	"POST /v1/audio/transcriptions":   {form: transcription()},
	"POST /v1/images/generations":     {body: `{"model":"` + imageModel + `","prompt":"A cat"}`},
	"POST /v1/images/edits":           {form: edit(field{"@image", picture})},
	"GET /v1/models":                  {},
	"GET /v1/models/{id...}":          {path: "/v1/models/smart"},
}

func firstTurn(from *api) string { return caller{}.talk(from, "smart").add(user("Hello")).body() }

// route is one under test, with its sample.
type route struct {
	httpapi.Route
	sample
	t      *testing.T
	method string
}

// eachRoute fails for a route that has no sample, so that none can be added without these tests.
func eachRoute(t *testing.T, test func(t *testing.T, rt route)) {
	var patterns []string
	for _, served := range new(Gateway).routes() {
		patterns = append(patterns, served.Pattern)
	}
	slices.Sort(patterns)
	check.Equal(t, "the routes with a sample", slices.Sorted(maps.Keys(samples)), patterns)

	for _, served := range new(Gateway).routes() {
		t.Run(strings.ReplaceAll(served.Pattern, "/", " "), func(t *testing.T) {
			method, path, _ := strings.Cut(served.Pattern, " ")
			rt := route{Route: served, sample: samples[served.Pattern], t: t, method: method}
			if rt.path == "" {
				rt.path = path
			}
			test(t, rt)
		})
	}
}

func (rt route) send(c caller) *result {
	c = c.in(rt.t)
	if rt.form != nil {
		return c.postForm(rt.path, rt.form...)
	}
	return c.send(rt.t.Context(), rt.method, rt.path, rt.body)
}

func (rt route) isAnthropics() bool { return strings.HasPrefix(rt.path, viaMessages.path) }

// refuses sends the sample, and returns the message of the error that it must get.
func (rt route) refuses(c caller, status int) string {
	rt.t.Helper()
	return rt.send(c).refused(status, rt.isAnthropics())
}

func TestNoRouteServesACallerWithoutAGoodKey(t *testing.T) {
	r := newRig(t)
	revoked := r.as("ann")
	revoked.get("/v1/models").ok()
	check.NoError(t, r.store.RevokeKey(t.Context(), revoked.keyID))
	expired := r.as("ann")
	expired.get("/v1/models").ok()
	_, err := r.store.UpdateKey(t.Context(), expired.keyID, store.KeyUpdate{ExpiresAt: new(time.Unix(1, 0))})
	check.NoError(t, err)

	callers := []caller{r.caller, r.with("X-Api-Key", "wrong"), r.with("Authorization", "Bearer wrong"), revoked, expired}
	eachRoute(t, func(t *testing.T, rt route) {
		for _, c := range callers {
			res := rt.send(c)
			check.Contains(t, res.refused(http.StatusUnauthorized, rt.isAnthropics()), "API key")
			check.Equal(t, "X-Should-Retry", res.header.Get("X-Should-Retry"), "false")
		}
	})
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func TestNoRouteServesAKeyWithoutItsScope(t *testing.T) {
	r := newRig(t)
	callers := []caller{r.as("ann", store.ScopeChat), r.as("ann", store.ScopeApprove), r.as("ann", store.ScopeMint)}
	eachRoute(t, func(t *testing.T, rt route) {
		for _, c := range callers {
			if rt.Needs == httpapi.AnyKey {
				check.Lacks(t, rt.send(c).body, `"id"`)
			} else {
				check.Contains(t, rt.refuses(c, http.StatusForbidden), "lacks the scope")
			}
		}
	})
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func TestNoRouteServesAModelThatTheKeyLacks(t *testing.T) {
	r := newRig(t)
	ann := r.withKey(store.Key{Owner: "ann", Models: []string{"none"}})
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.Needs == httpapi.AnyKey {
			check.Lacks(t, rt.send(ann).body, `"id"`)
		} else {
			check.Contains(t, rt.refuses(ann, http.StatusForbidden), "may not use")
		}
	})
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func TestTheClientsKeyReachesNoProviderLogOrStore(t *testing.T) {
	r := newRig(t, allowing("*"))
	ann := r.as("ann")
	bare := r.with("X-Api-Key", ann.secret)
	everywhere := ann
	for _, name := range []string{"X-Api-Key", "Api-Key", "Anthropic-Api-Key", "X-Openai-Authorization", "Cookie"} {
		everywhere = everywhere.with(name, ann.secret)
	}
	eachRoute(t, func(_ *testing.T, rt route) {
		for _, c := range []caller{ann, bare, everywhere} {
			rt.send(c).ok()
		}
	})
	eachAPI(t, func(t *testing.T, from *api) {
		c := everywhere.in(t).talk(from, from.model)
		c.say("Hello")
		r.provider.sim.Inject(agxtest.Fault{Status: http.StatusBadRequest})
		c.add(user("More")).post(from.path+"?key="+ann.secret, c.body()).expect(http.StatusBadRequest)
	})

	for _, sent := range r.provider.take() {
		check.Lacks(t, sent.all(), ann.secret)
	}
	r.awaitIdle()
	check.Contains(t, r.log.String(), ann.keyID)
	check.Lacks(t, r.log.String(), ann.secret)
	check.Equal(t, "the key's place in the store's files", bytes.Index(r.storedBytes(), []byte(ann.secret)), -1)
}

// storedBytes returns all of a SQLite store's files.
func (r *rig) storedBytes() (all []byte) {
	names, err := filepath.Glob(r.address + "*")
	check.NoError(r.t, err)
	for _, name := range names {
		if strings.HasSuffix(name, "-shm") { // it holds only an index, parts of which are locked
			continue
		}
		content, err := os.ReadFile(name)
		check.NoError(r.t, err)
		all = append(all, content...)
	}
	if len(all) == 0 {
		r.t.Fatalf("no file of the store is at %s", r.address)
	}
	return all
}

func TestProbesAndWrongPathsGetAnAnswerAtOnce(t *testing.T) {
	r := newRig(t)
	r.as("ann") // none of these needs a key
	cases := []struct {
		method, path string
		status       int
		words        string
	}{
		{http.MethodGet, "/v1/responses", http.StatusUpgradeRequired, "WebSocket"},
		{http.MethodGet, "/v1/chat/completions", http.StatusMethodNotAllowed, "POST"},
		{http.MethodPost, "/v1/models", http.StatusMethodNotAllowed, "GET"},
		{http.MethodHead, "/v1/messages", http.StatusMethodNotAllowed, ""},
		{http.MethodHead, "/v1/", http.StatusNotFound, ""},
		{http.MethodPost, "/v1/v1/messages", http.StatusNotFound, "leave it out of the base URL"},
		{http.MethodPost, "/v1/completions", http.StatusNotFound, "no such route"},
		{http.MethodPost, "/v1/messages/", http.StatusUnauthorized, "API key"},
	}
	for _, c := range cases {
		res := r.send(t.Context(), c.method, c.path, "").expect(c.status)
		check.Contains(t, res.at("error.message"), c.words)
	}
	r.with("Connection", "Upgrade").with("Upgrade", "websocket").get("/v1/responses").expect(http.StatusUpgradeRequired)
}

func TestEveryRouteRefusesABodyThatIsNoRequest(t *testing.T) {
	r := newRig(t)
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.method != http.MethodPost {
			return
		}
		for _, body := range []string{"", "[]", `{"model":`, "{}", strings.Repeat("[", 5000)} {
			r.in(t).post(rt.path, body).refused(http.StatusBadRequest, rt.isAnthropics())
		}
		r.in(t).postForm(rt.path, field{"size", "1"}).refused(http.StatusBadRequest, rt.isAnthropics())
	})
	check.Equal(t, "requests", len(r.provider.take()), 0)
}
