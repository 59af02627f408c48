package gateway

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// guardedThing picks a model, changes the price or reaches the operator's data. Its settings hold guardedMark.
type guardedThing struct {
	from             *api
	option, settings string
	// isLeftOut says that the request does without it, and is not refused.
	isLeftOut bool
}

const guardedMark = "OPERATORS"

var guardedThings = []guardedThing{
	{viaChat, "models", `"models":["OPERATORS"]`, false},
	{viaChat, "provider", `"provider":{"order":["OPERATORS"]}`, false},
	{viaChat, "api_base", `"api_base":"OPERATORS"`, false},
	{viaChat, "prediction", `"prediction":{"content":"OPERATORS"}`, false},
	{viaChat, "n", `"n":2,"mark":"OPERATORS"`, false},
	{viaChat, "web_search_options", `"web_search_options":{"mark":"OPERATORS"}`, true},
	{
		viaChat, "file_id",
		`"messages":[{"role":"user","content":[{"type":"file","file":{"file_id":"OPERATORS"}}]}]`, false,
	},

	{viaResponses, "conversation", `"conversation":"OPERATORS"`, false},
	{viaResponses, "prompt", `"prompt":{"id":"OPERATORS"}`, false},
	{viaResponses, "previous_response_id", `"previous_response_id":"resp_OPERATORS"`, false},
	{viaResponses, "reasoning.mode", `"reasoning":{"mode":"OPERATORS"}`, false},
	{viaResponses, "item_reference", `"input":[{"type":"item_reference","id":"OPERATORS"}]`, false},
	{viaResponses, "item_reference", `"input":[{"id":"OPERATORS"}]`, false},
	{viaResponses, "item_reference", `"input":[{"type":"reasoning","id":"OPERATORS"},` + user("Hi") + "]", false},
	{viaResponses, "file_id", `"input":[{"role":"user","content":[{"type":"input_file","file_id":"OPERATORS"}]}]`, false},
	{viaResponses, "web_search", `"tools":[{"type":"web_search_preview","mark":"OPERATORS"}]`, true},
	{viaResponses, "mcp", `"tools":[{"type":"mcp","server_label":"OPERATORS"}]`, true},
	{viaResponses, "code_interpreter", `"tools":[{"type":"code_interpreter","container":"OPERATORS"}]`, true},
	{viaResponses, "shell", `"tools":[{"type":"shell","environment":{"container_id":"OPERATORS"}}]`, true},
	{
		viaResponses, "mcp",
		`"input":[{"type":"additional_tools","tools":[{"type":"mcp","server_label":"OPERATORS"}]},` + user("Hi") + "]",
		false,
	},
	{
		viaResponses, "web_search",
		`"tools":[{"type":"namespace","name":"n","tools":[{"type":"web_search","mark":"OPERATORS"}]}]`, false,
	},

	{viaMessages, "container", `"container":"OPERATORS"`, false},
	{viaMessages, "mcp_servers", `"mcp_servers":[{"name":"OPERATORS"}]`, false},
	{viaMessages, "speed", `"speed":"OPERATORS"`, false},
	{viaMessages, "fallbacks", `"fallbacks":[{"model":"OPERATORS"}]`, false},
	{viaMessages, "web_fetch", `"tools":[{"type":"web_fetch_20250910","name":"OPERATORS"}]`, true},
	{viaMessages, "advisor", `"tools":[{"type":"advisor_20260301","name":"advisor","model":"OPERATORS"}]`, true},
	{
		viaMessages, "file_id",
		`"messages":[{"role":"user","content":[{"type":"image","source":{"type":"file","file_id":"OPERATORS"}}]}]`, false,
	},
}

// trySettings sends a request with some settings, and returns all that reached a provider.
func (r *rig) trySettings(from *api, model, settings string) (res *result, sent string) {
	r.provider.scriptOnly(answering)
	body := r.talk(from, model).set(quote(from.historyKey) + ":[" + user("Hi") + "]").set(settings).settings
	res = r.post(from.path, string(body))
	for _, request := range r.provider.take() {
		sent += request.all()
	}
	return res, sent
}

func TestAGuardedThingIsRefusedOrLeftOutUnlessItIsAllowed(t *testing.T) {
	r := newRig(t, withNoStore, allowing("north.*", "east.*", "top_k"))
	for _, thing := range guardedThings {
		res, sent := r.trySettings(thing.from, thing.from.model, thing.settings)
		check.Lacks(t, sent, guardedMark)
		if thing.isLeftOut {
			check.Contains(t, res.ok().warnings(), "--allow-option "+thing.option)
		} else {
			check.Contains(t, res.refused(http.StatusBadRequest, thing.from == viaMessages), "--allow-option "+thing.option)
		}
	}
}

func TestAGuardedThingGoesOnOnceItIsAllowed(t *testing.T) {
	var named []string
	for _, thing := range guardedThings {
		named = append(named, thing.option)
	}
	t.Parallel()
	for _, options := range [][]string{named, {"*"}, {"openai.*", "claude.*", "openai-chat.*"}} {
		r := openRig(t, allowing(options...))
		for _, thing := range guardedThings {
			res, sent := r.trySettings(thing.from, thing.from.model, thing.settings)
			res.ok()
			check.Contains(t, sent, guardedMark)
		}
	}
}

func TestAGuardedThingNeverGoesToAnotherProtocol(t *testing.T) {
	r := newRig(t, allowing("*"))
	for _, thing := range guardedThings {
		for _, to := range apis {
			if to == thing.from {
				continue
			}
			res, sent := r.trySettings(thing.from, to.model, thing.settings)
			check.Lacks(t, sent, guardedMark)
			if res.status != http.StatusBadRequest && res.warnings() == "" {
				t.Errorf("%s to %s: status %d and no warning for %s", thing.from.name, to.name, res.status, thing.settings)
			}
		}
	}
}

func TestNoSpellingGetsRoundAGuard(t *testing.T) {
	r := newRig(t, withNoStore)
	cases := []struct {
		from     *api
		settings string
	}{
		{viaChat, `"Model":"OPERATORS"`},
		{viaChat, `"MODELS":["OPERATORS"]`},
		{viaChat, `"apiBase":"OPERATORS"`},
		{viaChat, `"N":2,"mark":"OPERATORS"`},
		{viaChat, `"n":2.0,"mark":"OPERATORS"`},
		{viaChat, `"Web_Search_Options":{"mark":"OPERATORS"}`},
		{viaChat, `"messages":[{"role":"user","content":[{"type":"file","file":{"File_ID":"OPERATORS"}}]}]`},
		{viaResponses, `"Tools":[{"type":"web_search","mark":"OPERATORS"}]`},
		{viaResponses, `"tools":[{"type":"WEB_SEARCH","mark":"OPERATORS"}]`},
		{viaResponses, `"tools":[{"type":"web\u005fsearch","mark":"OPERATORS"}]`},
		{viaResponses, `"tools":[{"type":"function","name":"f","Type":"web_search","mark":"OPERATORS"}]`},
		{viaResponses, `"previousResponseId":"OPERATORS"`},
		{viaResponses, `"reasoning":{"Mode":"OPERATORS"}`},
		{viaResponses, `"input":[{"type":"Item_Reference","id":"OPERATORS"},` + user("Hi") + "]"},
		{viaResponses, `"input":[{"role":"user","content":[{"type":"input_file","file\u005fid":"OPERATORS"}]}]`},
		{viaMessages, `"Container":"OPERATORS"`},
		{viaMessages, `"mcp-servers":[{"name":"OPERATORS"}]`},
		{viaMessages, `"messages":[{"role":"user","content":[{"type":"novel","source":{"fileId":"OPERATORS"}}]}]`},
	}
	for _, c := range cases {
		if _, sent := r.trySettings(c.from, c.from.model, c.settings); strings.Contains(sent, guardedMark) {
			t.Errorf("%s: %s reached the provider", c.from.name, c.settings)
		}
	}

	// A provider reads an escaped key as the plain one, and of two it may take either.
	eachAPI(t, func(t *testing.T, from *api) {
		body := r.talk(from, from.model).add(user("Hi")).body()
		for _, member := range []string{`"\u006dodels":["OPERATORS"]`, `"model":"OPERATORS"`, `"\u006dodel":"OPERATORS"`} {
			res := r.in(t).post(from.path, "{"+member+","+body[1:])
			check.Contains(t, res.refused(http.StatusBadRequest, from == viaMessages), "model")
		}
	})
}

func TestHeadersThatPickAnAccountDoNotGoOn(t *testing.T) {
	r := newRig(t)
	c := r.with("Openai-Organization", guardedMark).with("Openai-Project", guardedMark)
	eachAPI(t, func(t *testing.T, from *api) {
		c.in(t).talk(from, from.model).say("Hello")
		check.Lacks(t, r.provider.last(t).all(), guardedMark)
	})

	talk := r.with("Anthropic-Workspace-Id", guardedMark).talk(viaMessages, claudeModel).add(user("Hello"))
	for _, path := range []string{viaMessages.path, countPaths[viaMessages]} {
		talk.post(path, talk.body())
		for _, request := range r.provider.take() {
			check.Lacks(t, request.all(), guardedMark)
		}
	}
	check.Contains(t, talk.refused(http.StatusBadRequest), "--allow-option anthropic-workspace-id")
}
