package server

import (
	"cmp"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// belongings is what one owner has stored: a conversation with a picture and a call, a waiting run, and an API key.
type belongings struct{ conversation, call, run, key string }

// nothing is for a request that must be refused before its ids are looked at.
var nothing = belongings{conversation: "any", call: "any", run: "any", key: "any"}

func (c caller) makeBelongings() belongings {
	res := c.upload(requests, field{"request", ask(claudeModel, "private words")}, field{"files", pixel}).want(200)
	run := c.await(c.start("payer"), agent.StatusWaiting)
	id := res.Get("conversation").Text()
	call := c.get(conversations + "/" + id).Get("calls").First()
	return belongings{conversation: id, call: call.Get("id").Text(), run: run.Get("id").Text()}
}

func isBulk(rt httpapi.Route) bool {
	return rt.Pattern == "POST "+runs+"/cancel" || rt.Pattern == "POST "+runs+"/resume"
}

// reach makes a well-formed request of a route, aimed at the belongings.
func (c caller) reach(rt httpapi.Route, b belongings) *answer {
	c.t.Helper()
	method, path, _ := strings.Cut(rt.Pattern, " ")
	id := b.conversation
	if strings.HasPrefix(path, runs) {
		id = b.run
	}
	if strings.HasPrefix(path, apiKeys) {
		id = cmp.Or(b.key, nothing.key)
	}

	body := ""
	switch {
	case method != http.MethodPost:
	case path == runs+"/{id}/messages":
		body = `{"text":"More"}`
	case strings.HasPrefix(path, apiKeys):
		body = `{"name":"More"}`
	case path == userKeys:
		body = `{"user":"ann"}`
	case strings.HasPrefix(path, requests) || strings.HasSuffix(path, "/messages"):
		body = ask(claudeModel, "More", `"conversation":"`+id+`"`)
	case path == runs:
		body = `{"team":"chat","prompt":"More","conversation":"` + b.conversation + `"}`
	case isBulk(rt):
		body = `{"status":"waiting"}`
		if strings.HasSuffix(path, "/resume") {
			body = `{"status":"failed"}`
		}
	case strings.HasSuffix(path, "/settle"):
		body = `{"retry":true}`
	case strings.HasSuffix(path, "/signal"):
		body = `{"step":"manager","value":true}`
	}

	path = strings.NewReplacer("{id}", id, "{call}", b.call, "{place}", "0.1").Replace(path)
	return c.do(method, path, strings.NewReader(body))
}

func TestEveryRouteKeepsOthersOut(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			r.work()
			acme := r.as("acme", "call", "approve")
			globex := r.as("globex", "call", "approve")
			revoked := r.as("acme", "admin")
			b := acme.makeBelongings()
			r.revoke(revoked)
			nobodies := []caller{r.caller, revoked, r.with("Authorization", "Bearer agx_wrong"), r.with("X-Api-Key", acme.keyID)}

			acmesData := func() string {
				return string(acme.get(runs+"/"+b.run).Value) + string(acme.get("/api/v1/conversations").Value)
			}
			dataBefore := acmesData()
			callsBefore := len(r.sim.Requests())

			var open []string
			for _, rt := range r.server.routes() {
				if rt.Needs == httpapi.Public {
					open = append(open, rt.Pattern)
					r.reach(rt, b).want(200)
					continue
				}
				for _, nobody := range nobodies {
					refused := nobody.reach(rt, b).wantError(401, agx.KindAuthentication)
					check.Equal(t, "challenge", refused.header.Get("WWW-Authenticate"), "Bearer")
				}
				globex.checkCannotReach(rt, b)
			}

			check.Equal(t, "public routes", open, []string{"GET /healthz", "GET /readyz", "GET /openapi.json"})
			check.Equal(t, "search", count(globex.get("/api/v1/conversations?q=private").Get("conversations")), 0)
			check.Equal(t, "calls to providers", len(r.sim.Requests()), callsBefore)
			check.Equal(t, "the owner's data", acmesData(), dataBefore)
		})
	}
}

// checkCannotReach is for a caller with a good key that is not an admin's, and the belongings of acme.
func (c caller) checkCannotReach(rt httpapi.Route, b belongings) {
	c.t.Helper()
	a := c.reach(rt, b)
	namesBelongings := strings.Contains(rt.Pattern, "{") || strings.HasPrefix(rt.Pattern, "POST")
	switch {
	case rt.Needs == access.ScopeAdmin || rt.Needs == access.ScopeMint:
		a.wantError(403, agx.KindPermission)
	case namesBelongings && !isBulk(rt):
		a.wantError(404, agx.KindNotFound)
	default:
		check.Lacks(c.t, a.want(200).Value, b.conversation, b.run, "private", `"acme"`, `"calls":1`, `"calls":2`)
	}
}

// The same requests succeed for the owner and an admin, so the refusals above are for the right reason.
func TestEveryRouteAdmitsItsScope(t *testing.T) {
	r := newRig(t)
	r.work()
	callers := map[string]caller{
		"call":    r.as("acme", "call"),
		"approve": r.as("acme", "approve"),
		"admin":   r.as("root", "admin"),
		"chat":    r.as("acme", "chat"),
		"mint":    r.as("acme", "mint"),
	}

	for _, rt := range r.server.routes() {
		changesData := !strings.HasPrefix(rt.Pattern, "GET")
		needsID := strings.Contains(rt.Pattern, "{")
		b := nothing
		for scope, c := range callers {
			allowed := rt.Needs == httpapi.Public || rt.Needs == httpapi.AnyKey || rt.Needs == scope || scope == "admin"
			allowed = allowed || (rt.Needs == "chat" && scope == "call")
			isEndUser := scope == "chat" || scope == "mint"
			if rt.Pattern == "POST "+runs+"/{id}/fork" {
				if scope == "admin" {
					continue // it takes a workflow's run, and TestForkingARun has one
				}
				allowed = false // it needs two scopes
			}
			if !allowed || (isEndUser && strings.HasSuffix(rt.Pattern, "/request")) {
				c.reach(rt, nothing).wantError(403, agx.KindPermission)
				continue
			}

			if changesData || (needsID && b == nothing) {
				b = callers["call"].makeBelongings()
				b.key = r.as("acme").keyID
			}
			a := c.reach(rt, b)
			a.hangUp()
			if a.status >= 300 && a.status != http.StatusConflict {
				t.Errorf("%s with %s: %d %s", rt.Pattern, scope, a.status, a.Value)
			}
		}
	}
}

func TestAdminLeavesDataWithItsOwner(t *testing.T) {
	r := newRig(t)
	acme := r.as("acme")
	admin := r.as("root", "admin")

	path := "/api/v1/conversations/" + acme.post(requests, ask(claudeModel, "One")).Get("conversation").Text()
	admin.post(path+"/messages", ask(claudeModel, "Two")).want(200)
	check.Equal(t, "length", acme.get(path).Get("length").Count(), 4)

	fork := admin.post(path+"/fork", "").want(201).Get("id").Text()
	acme.get("/api/v1/conversations/" + fork).want(200)

	own := admin.post(requests, ask(claudeModel, "One")).Get("conversation").Text()
	check.Equal(t, "owner", admin.get("/api/v1/conversations/"+own).Get("owner").Text(), "root")
	check.Equal(t, "an admin's list", count(admin.get("/api/v1/conversations").Get("conversations")), 3)
}

func TestKeylessServerIsForTheLocalMachineOnly(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Hosts = []string{"agx.example"} })
	check.Contains(t, r.get("/api/v1/me").want(200).Value, "admin")
	for _, proxied := range []caller{r.with("Host", "agx.example"), r.with("X-Forwarded-For", "192.0.2.7"), r.with("Forwarded", "for=192.0.2.7")} {
		proxied.get("/api/v1/me").wantError(401, agx.KindAuthentication)
	}

	remote := httptest.NewRecorder()
	r.server.ServeHTTP(remote, httptest.NewRequest(http.MethodGet, "http://localhost/api/v1/me", nil))
	check.Equal(t, "from another machine", remote.Code, 401)

	acme := r.as("acme")
	acme.with("Host", "AGX.example:443").get("/api/v1/me").want(200)
	secret := strings.TrimPrefix(acme.header.Get("Authorization"), "Bearer ")
	check.Equal(t, "by X-Api-Key", r.with("X-Api-Key", secret).get("/api/v1/me").Get("key").Text(), acme.keyID)
	check.Lacks(t, r.log.String(), secret)

	// Not even a new server is open once the last key is revoked.
	r.revoke(acme)
	openRig(t, r.address).get("/api/v1/me").wantError(401, agx.KindAuthentication)
}

func TestProgramsOwnSignIn(t *testing.T) {
	r := newRig(t, func(o *Options) {
		o.Owner = func(r *http.Request) (string, error) {
			if r.Header.Get("User") == "expired" {
				return "", errors.New("sign in again")
			}
			return r.Header.Get("User"), nil
		}
	})
	acme := r.with("User", "acme")
	path := "/api/v1/conversations/" + acme.post(requests, ask(claudeModel, "Hi")).Get("conversation").Text()
	check.Equal(t, "owner", acme.get(path).Get("owner").Text(), "acme")

	r.with("User", "globex").get(path).wantError(404, agx.KindNotFound)
	check.Contains(t, r.with("User", "expired").get(path).wantError(401, agx.KindAuthentication).Value, "sign in again")
	r.get(path).wantError(401, agx.KindAuthentication)
	acme.get("/metrics").wantError(403, agx.KindPermission)
}

func TestRevokingAKeyEndsItsStream(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Heartbeat = 5 * time.Millisecond })
	acme := r.as("acme")
	events := acme.get(acme.start("chat") + "/events")
	events.until(agent.UserMessage)
	r.revoke(acme)
	check.Equal(t, "events before the end", len(events.until(theEnd)), 0)
}
