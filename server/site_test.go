package server

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
)

const (
	listedOrigin = "https://app.example"
	allowOrigin  = "Access-Control-Allow-Origin"
)

func listOrigin(o *Options) { o.Origins = []string{listedOrigin + "/"} }

func TestEveryRouteRefusesOtherSites(t *testing.T) {
	r := newRig(t, listOrigin)
	viewer := httpapi.Route{Pattern: "GET /", Needs: httpapi.Public}
	preflight := httpapi.Route{Pattern: "OPTIONS " + requests, Needs: httpapi.Public}

	for _, rt := range append(r.server.routes(), viewer, preflight) {
		foreign := []caller{
			r.with("Host", "other.example"),
			r.with("Host", "localhost.other.example"),
			r.with("Origin", "https://other.example"),
			r.with("Origin", "null"),
			r.with("Origin", "http://127.0.0.1:1"),
			r.with("Origin", listedOrigin+".other.example"),
		}
		if rt.Needs != httpapi.Public {
			foreign = append(foreign, r.with("Sec-Fetch-Site", "cross-site"), r.with("Sec-Fetch-Site", "same-site"))
		}
		for _, c := range foreign {
			refused := c.reach(rt, nothing).wantError(403, agx.KindPermission)
			check.Equal(t, allowOrigin, refused.header.Get(allowOrigin), "")
		}
	}

	for _, own := range []caller{r.with("Origin", r.url), r.with("Host", "localhost:1"), r.with("Host", "[::1]:1")} {
		check.Equal(t, allowOrigin, own.get("/api/v1/me").want(200).header.Get(allowOrigin), "")
	}
}

func TestListedSiteMayCall(t *testing.T) {
	r := newRig(t, listOrigin)
	r.as("acme") // so that a key is needed
	page := r.with("Origin", listedOrigin).with("Sec-Fetch-Site", "cross-site")

	preflight := page.do(http.MethodOptions, requests, nil).want(204)
	check.Equal(t, "preflight", preflight.header.Get(allowOrigin), listedOrigin)
	check.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "X-Api-Key")

	refused := page.get("/api/v1/me").want(401)
	check.Equal(t, "a page can read an error", refused.header.Get(allowOrigin), listedOrigin)
}
