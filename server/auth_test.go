package server

import (
	"bytes"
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
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// belongings is what one owner has stored: a conversation with a picture, and a waiting run.
type belongings struct{ conversation, run string }

func (c caller) belongings() belongings {
	res := c.upload(requests, field{"request", ask(claudeModel, "private words")}, field{"files", pixel}).want(200)
	return belongings{res.Get("conversation").Text(), c.await(c.start("payer"), agent.StatusWaiting).Get("id").Text()}
}

// reach makes a well-formed request of a route, aimed at the belongings.
func (c caller) reach(rt route, b belongings) *answer {
	c.t.Helper()
	method, path, _ := strings.Cut(rt.pattern, " ")
	id, body := b.conversation, ""
	if strings.HasPrefix(path, runs) {
		id = b.run
	}
	switch {
	case method != http.MethodPost:
	case strings.HasPrefix(path, requests) || strings.HasSuffix(path, "/messages"):
		body = ask(claudeModel, "More", `"conversation":"`+id+`"`)
	case path == runs:
		body = `{"team":"chat","prompt":"More","conversation":"` + b.conversation + `"}`
	case strings.HasSuffix(path, "/settle"):
		body = `{"retry":true}`
	}
	return c.do(method, strings.NewReplacer("{id}", id, "{place}", "0.1").Replace(path), strings.NewReader(body))
}

func TestEveryRouteKeepsOthersOut(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			r.work()
			acme, globex, revoked := r.as("acme", "call", "approve"), r.as("globex", "call", "approve"), r.as("acme", "admin")
			b := acme.belongings()
			r.revoke(revoked)
			before := string(acme.get(runs+"/"+b.run).Value) + string(acme.get("/api/v1/conversations").Value)
			calls := len(r.sim.Requests())
			var open []string
			for _, rt := range r.server.routes() {
				if rt.needs == public {
					open = append(open, rt.pattern)
					r.reach(rt, b).want(200)
					continue
				}
				for _, nobody := range []caller{r.caller, revoked, r.with("Authorization", "Bearer agx_wrong"), r.with("X-Api-Key", acme.keyID)} {
					check.Equal(t, "challenge", nobody.reach(rt, b).wantError(401, agx.KindAuthentication).header.Get("WWW-Authenticate"), "Bearer")
				}
				switch a := globex.reach(rt, b); {
				case rt.needs == access.ScopeAdmin:
					a.wantError(403, agx.KindPermission)
				case strings.Contains(rt.pattern, "{") || strings.HasPrefix(rt.pattern, "POST"):
					a.wantError(404, agx.KindNotFound)
				default:
					for _, private := range []string{b.conversation, b.run, "private", `"acme"`, `"calls":1`, `"calls":2`} {
						check.Equal(t, rt.pattern+" shows "+private, bytes.Contains(a.want(200).Value, []byte(private)), false)
					}
				}
			}
			check.Equal(t, "public routes", strings.Join(open, ", "), "GET /healthz, GET /readyz, GET /openapi.json")
			check.Equal(t, "search", count(globex.get("/api/v1/conversations?q=private").Get("conversations")), 0)
			check.Equal(t, "calls to providers", len(r.sim.Requests()), calls)
			check.Equal(t, "the owner's data", string(acme.get(runs+"/"+b.run).Value)+string(acme.get("/api/v1/conversations").Value), before)
		})
	}
}

// The same requests succeed for the owner and an admin, so the refusals above are for the right reason.
func TestEveryRouteAdmitsItsScope(t *testing.T) {
	r := newRig(t)
	r.work()
	keys := map[string]caller{"call": r.as("acme", "call"), "approve": r.as("acme", "approve"), "admin": r.as("root", "admin")}
	for _, rt := range r.server.routes() {
		b := belongings{}
		for scope, c := range keys {
			allowed := rt.needs == public || rt.needs == anyKey || rt.needs == scope || scope == "admin"
			if !allowed {
				c.reach(rt, belongings{"any", "any"}).wantError(403, agx.KindPermission)
				continue
			}
			if !strings.HasPrefix(rt.pattern, "GET") || (b == belongings{} && strings.Contains(rt.pattern, "{")) {
				b = keys["call"].belongings()
			}
			a := c.reach(rt, b)
			if a.hangUp(); a.status >= 300 && a.status != http.StatusConflict {
				t.Errorf("%s with %s: %d %s", rt.pattern, scope, a.status, a.Value)
			}
		}
	}
}

func TestAdminLeavesDataWithItsOwner(t *testing.T) {
	r := newRig(t)
	acme, admin := r.as("acme"), r.as("root", "admin")
	path := "/api/v1/conversations/" + acme.post(requests, ask(claudeModel, "One")).Get("conversation").Text()
	admin.post(path+"/messages", ask(claudeModel, "Two")).want(200)
	check.Equal(t, "length", acme.get(path).Get("length").Count(), 4)
	acme.get("/api/v1/conversations/" + admin.post(path+"/fork", "").want(201).Get("id").Text()).want(200)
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
	check.Equal(t, "the log holds the secret", strings.Contains(r.log.String(), secret), false)
	r.revoke(acme)
	openRig(t, r.address).get("/api/v1/me").wantError(401, agx.KindAuthentication)
}

func TestEveryRouteRefusesOtherSites(t *testing.T) {
	const friend = "https://app.example"
	r := newRig(t, func(o *Options) { o.Origins = []string{friend + "/"} })
	for _, rt := range append(r.server.routes(), route{pattern: "GET /", needs: public}, route{pattern: "OPTIONS " + requests, needs: public}) {
		foreign := []caller{
			r.with("Host", "other.example"), r.with("Host", "localhost.other.example"), r.with("Origin", "https://other.example"),
			r.with("Origin", "null"), r.with("Origin", "http://127.0.0.1:1"), r.with("Origin", friend+".other.example"),
		}
		if rt.needs != public {
			foreign = append(foreign, r.with("Sec-Fetch-Site", "cross-site"), r.with("Sec-Fetch-Site", "same-site"))
		}
		for _, c := range foreign {
			check.Equal(t, "CORS", c.reach(rt, belongings{"any", "any"}).wantError(403, agx.KindPermission).header.Get("Access-Control-Allow-Origin"), "")
		}
	}
	for _, c := range []caller{r.with("Origin", r.url), r.with("Host", "localhost:1"), r.with("Host", "[::1]:1")} {
		check.Equal(t, "CORS", c.get("/api/v1/me").want(200).header.Get("Access-Control-Allow-Origin"), "")
	}
	r.as("acme")
	page := r.with("Origin", friend).with("Sec-Fetch-Site", "cross-site")
	preflight := page.do(http.MethodOptions, requests, nil).want(204)
	check.Equal(t, "preflight", preflight.header.Get("Access-Control-Allow-Origin"), friend)
	check.Contains(t, []byte(preflight.header.Get("Access-Control-Allow-Headers")), "X-Api-Key")
	check.Equal(t, "a page can read an error", page.get("/api/v1/me").want(401).header.Get("Access-Control-Allow-Origin"), friend)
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
	check.Equal(t, "events before the end", len(events.until("")), 0)
}

func TestMountedUnderAPrefix(t *testing.T) {
	r := newRig(t)
	for _, prefix := range []string{"/llm", "/llm/"} {
		mux := http.NewServeMux()
		mux.Handle("/llm/", http.StripPrefix(prefix, r.server))
		c := r.through(mux)
		c.url += "/llm"
		done := c.post(requests, ask(claudeModel, "Hi", streamed)).last()
		c.get("/api/v1/conversations/" + done.Get("response").Get("conversation").Text()).want(200)
		c.get("/").want(200)
	}
	r.get("/api//v1/me").wantError(404, agx.KindNotFound) // a redirect would lose the prefix
}

func TestBadOptions(t *testing.T) {
	good := newRig(t).server.opts
	for name, spoil := range map[string]func(*Options){
		"no client": func(o *Options) { o.Client = nil }, "negative": func(o *Options) { o.Heartbeat = -1 },
		"any origin": func(o *Options) { o.Origins = []string{"*"} }, "no scheme": func(o *Options) { o.Origins = []string{"app.example"} },
	} {
		opts := good
		spoil(&opts)
		_, err := New(opts)
		check.Equal(t, name+" is refused", err != nil, true)
	}
	_, err := New(Options{Client: good.Client, Store: good.Store})
	check.NoError(t, err)
}
