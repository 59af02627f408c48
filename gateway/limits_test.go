package gateway

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

func TestNoRouteTakesABodyOverTheLimit(t *testing.T) {
	r := newRig(t, func(s *setup) { s.server.MaxBodyBytes = 20 })
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.method == http.MethodPost {
			check.Contains(t, rt.refuses(r.caller, http.StatusRequestEntityTooLarge), "larger than the limit")
		}
	})
	r.awaitIdle()
}

func TestNoRouteGetsPastAFullServer(t *testing.T) {
	r := newRig(t, func(s *setup) { s.server.MaxConcurrent = 1 })
	held := r.provider.hold(t)
	await, _ := r.start("/api/v1/requests", `{"model":"smart","messages":[`+user("Hello")+"]}")
	<-held.reached
	eachRoute(t, func(t *testing.T, rt route) {
		res := rt.send(r.caller)
		check.Contains(t, res.refused(http.StatusTooManyRequests, rt.isAnthropics()), "concurrent")
		check.Equal(t, "type", res.at("error.type"), "rate_limit_error")
		check.Equal(t, "Retry-After", res.header.Get("Retry-After"), "1")
	})
	held.open()
	await().ok()
}

func TestNoRouteThatStartsWorkGetsPastAKeysRate(t *testing.T) {
	r := newRig(t)
	eachRoute(t, func(t *testing.T, rt route) {
		ann := r.withKey(store.Key{Owner: "ann", PerMinute: 1})
		rt.send(ann).ok()
		res := rt.send(ann)
		if rt.Needs == httpapi.AnyKey {
			res.ok()
			return
		}
		if res.status == http.StatusOK { // a new minute has begun
			res = rt.send(ann)
		}
		res.refused(http.StatusTooManyRequests, rt.isAnthropics())
		check.Equal(t, "type", res.at("error.type"), "rate_limit_error")
		check.Equal(t, "the number of Retry-After headers", len(res.header.Values("Retry-After")), 1)
	})
}

func TestNoRouteServesAnotherSitesPage(t *testing.T) {
	r := newRig(t)
	eachRoute(t, func(t *testing.T, rt route) {
		check.Contains(t, rt.refuses(r.with("Host", "rebound.example"), http.StatusForbidden), "--allow-host")
		check.Contains(t, rt.refuses(r.with("Origin", "https://other.example"), http.StatusForbidden), "--allow-origin")
		check.Contains(t, rt.refuses(r.with("Sec-Fetch-Site", "cross-site"), http.StatusForbidden), "--allow-origin")
		check.Contains(t, rt.refuses(r.with("X-Forwarded-For", "192.0.2.1"), http.StatusUnauthorized), "API key")
	})
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func TestAnAllowedPageCanCallAndReadTheHeaders(t *testing.T) {
	const origin = "https://app.example"
	r := newRig(t, func(s *setup) { s.server.Origins = []string{origin} })
	page := r.with("Origin", origin)

	const asked = "anthropic-version, x-stainless-lang"
	res := page.with("Access-Control-Request-Headers", asked).send(t.Context(), http.MethodOptions, viaMessages.path, "")
	check.Equal(t, "allowed headers", res.expect(http.StatusNoContent).header.Get("Access-Control-Allow-Headers"), asked)

	header := page.talk(viaMessages, claudeModel).say("Hello").header
	check.Equal(t, "the allowed origin", header.Get("Access-Control-Allow-Origin"), origin)
	exposed := strings.Join(header.Values("Access-Control-Expose-Headers"), ", ")
	check.Contains(t, exposed, httpapi.WarningsHeader, modelHeader, runHeader, costHeader, "X-Should-Retry", "Request-Id")
}

func TestADrainingServerFinishesItsCalls(t *testing.T) {
	r := newRig(t)
	c := r.talk(viaMessages, claudeModel).streamed(true).add(user("Hello"))
	held := r.provider.hold(t)
	await, _ := c.start(c.api.path, c.body())
	<-held.reached
	r.server.Drain()
	held.open()
	check.Contains(t, c.turnOf(await()).text, "Hello")
	eachRoute(t, func(_ *testing.T, rt route) { rt.send(r.caller).ok() })
}

func TestACallThatAShutdownCutsMayBeSentAgain(t *testing.T) {
	r := newRig(t)
	r.server.Drain()
	want := map[*api]int{
		viaChat: http.StatusServiceUnavailable, viaResponses: http.StatusServiceUnavailable, viaMessages: statusOverloaded,
	}
	eachAPI(t, func(t *testing.T, from *api) {
		eachMode(t, func(t *testing.T, streams bool) {
			held := r.provider.hold(t)
			c, cut := r.cuttable(t)
			await, _ := c.start(from.path, c.talk(from, claudeModel).streamed(streams).add(user("Hello")).body())
			<-held.reached
			cut()
			res := await()
			check.Contains(t, res.refused(want[from], from == viaMessages), "send the request again")
			check.Equal(t, "X-Should-Retry", res.header.Get("X-Should-Retry"), "")
		})
	})
}

// cuttable returns a caller whose requests the server cancels at cut, as when its time to shut down is over.
func (r *rig) cuttable(t *testing.T) (c caller, cut func()) {
	ctx, cut := context.WithCancel(t.Context())
	web := httptest.NewUnstartedServer(r.gateway)
	web.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	web.Start()
	t.Cleanup(web.Close)
	c = r.in(t)
	c.url = web.URL
	return c, cut
}
