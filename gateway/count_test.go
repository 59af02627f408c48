package gateway

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

var countPaths = map[*api]string{viaResponses: "/v1/responses/input_tokens", viaMessages: "/v1/messages/count_tokens"}

func TestACountIsTheProvidersOrSaysThatItIsAnEstimate(t *testing.T) {
	r := newRig(t)
	for from, path := range countPaths {
		eachAPI(t, func(t *testing.T, to *api) {
			c := r.in(t).talk(from, to.model).streamed(true).offer("weather").add(user(strings.Repeat("word ", 400)))
			res := c.post(path, c.body()).ok()
			check.Equal(t, estimatedHeader, res.header.Get(estimatedHeader), strconv.FormatBool(to == viaChat))
			if from == viaResponses {
				check.Equal(t, "object", res.at("object"), "response.input_tokens")
			}

			if to == viaChat {
				check.Equal(t, "requests", len(r.provider.take()), 0)
				check.Equal(t, "the digits of the estimate "+res.at("input_tokens"), len(res.at("input_tokens")), 3)
				return
			}
			check.Equal(t, "the provider's route", r.provider.last(t).path, countPaths[to])
			check.Equal(t, "input_tokens", res.at("input_tokens"), at(c.next().whole, "usage.input_tokens"))
			r.provider.take()
		})
	}
}

func TestACountIsEstimatedIfTheProviderHasNoSuchRoute(t *testing.T) {
	r := newRig(t)
	for from, path := range countPaths {
		r.provider.script(http.NotFound)
		res := r.post(path, r.talk(from, from.model).add(user("Hello")).body()).ok()
		check.Equal(t, estimatedHeader, res.header.Get(estimatedHeader), "true")
	}
	check.Equal(t, "conversations", len(r.conversations()), 0)
}

func TestACountIncludesTheStoredHistory(t *testing.T) {
	r := newRig(t)
	c := r.talk(viaResponses, claudeModel)
	c.continueFrom(c.say("Remember Oslo.")).add(user("Where?"))
	c.post(countPaths[viaResponses], c.body()).ok()
	check.Contains(t, r.provider.last(t).body, "Remember Oslo.", "Where?")
}

func TestATeamHasNoCount(t *testing.T) {
	r := newRig(t)
	for from, path := range countPaths {
		checkNames(t, r.post(path, r.talk(from, "team:chat").add(user("Hello")).body()), from == viaMessages, "model")
	}
}
