package server

import (
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestEveryRouteTakesOnlyItsDocumentedParameters(t *testing.T) {
	r := newRig(t)
	for _, rt := range r.server.routes() {
		var documented []string
		for _, parameter := range lookUp(t, pointerTo(rt.Pattern)).Get("parameters").Items() {
			if shared := parameter.Get("$ref"); shared != nil {
				parameter = lookUp(t, shared.Text())
			}
			if parameter.Get("in").Is("query") {
				documented = append(documented, parameter.Get("name").Text())
			}
		}
		slices.Sort(documented)
		check.Equal(t, rt.Pattern, documented, slices.Sorted(strings.FieldsSeq(rt.Query)))

		method, path, _ := strings.Cut(rt.Pattern, " ")
		a := r.do(method, path+"?cachebust=1", nil)
		if strings.HasPrefix(path, "/api/") {
			check.Equal(t, rt.Pattern, a.want(400).Get("error").Get("path").Text(), "cachebust")
		} else {
			a.want(200)
		}
	}
}

func TestBadQueryIsExplained(t *testing.T) {
	r := newRig(t)
	for path, want := range map[string]string{
		runs + "?staus=waiting":               `did you mean "status"`,
		runs + "?Limit=1":                     `did you mean "limit"`,
		runs + "?status=failed&status=queued": "one value",
		runs + "?status=failed;limit=1":       "malformed",
		conversations + "/any?media=link":     `expected "links"`,
		"/api/v1/usage?metadata.=x":           `"metadata.KEY"`,
		"/api/v1/teams?limit=1":               "takes none",
	} {
		check.Contains(t, r.get(path).wantError(400, agx.KindInvalidInput).Get("error").Get("message").Text(), want)
	}
}

func TestUsageIsFilteredAndGrouped(t *testing.T) {
	r := newRig(t)
	r.work()
	acme := r.as("acme")
	admin := r.as("root", "admin")
	acme.post(requests, ask("smart", "Hi", `"metadata":{"Plan":"gold","shop":"a b"}`)).want(200)
	acme.post(requests, ask("smart", "Hi", `"metadata":{"Plan":"gold"}`)).want(200)
	r.as("globex").post(requests, ask("smart", "Hi", `"metadata":{"Plan":"free"}`)).want(200)
	acme.await(acme.start("chat"), agent.StatusCompleted)

	usage := func(c caller, query string) jsonx.Value { return c.get("/api/v1/usage?" + query).want(200).Value }
	for query, want := range map[string]int{
		"owner=acme":                           3,
		"key=" + acme.keyID:                    3,
		"team=chat":                            1,
		"metadata.Plan=gold":                   2,
		"metadata.Plan=gold&metadata.shop=a+b": 1,
		"metadata.plan=gold":                   0,
	} {
		check.Equal(t, query, usage(admin, query).Get("total").Get("calls").Count(), want)
	}
	check.Equal(t, "another owner's", usage(acme, "owner=globex").Get("total").Get("calls").Count(), 0)
	check.Equal(t, "groups", count(usage(admin, "by=owner&by=metadata.Plan").Get("rows")), 3)
}
