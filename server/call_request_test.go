package server

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// lastRequestOf returns the path of the request of a conversation's last call.
func (c caller) lastRequestOf(conversation string) string {
	id := ""
	for _, call := range c.get(conversation + "?media=links").want(200).Get("calls").Items() {
		id = call.Get("id").Text()
	}
	return conversation + "/calls/" + id + "/request"
}

func TestCallRequestIsWholeOrLinked(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		path := r.album()
		r.sim.Inject(agxtest.Fault{Status: 400})
		r.upload(path+"/messages", field{"request", ask("smart", "And this?", `"maxTokens":77`)}, field{"files", pictureData(4)}).wantAnyError()
		request := r.lastRequestOf(path)

		whole := r.get(request).want(200)
		check.Equal(t, "model", whole.Get("model").Text(), "claude:"+claudeModel)
		check.Equal(t, "maxTokens", whole.Get("maxTokens").Count(), 77)
		check.Equal(t, "messages", count(whole.Get("messages")), 4)
		check.Contains(t, whole.Value, picture(1).ImageURL, picture(3).ImageURL, picture(4).ImageURL)

		r.awaitIdle()
		budget := r.server.front().Memory.Common
		budget.Take("", budget.Capacity-pictureBytes)
		r.get(request).wantError(429, agx.KindRateLimit)

		// With the pictures made unreadable, whatever loads one fails.
		r.execute(`UPDATE agx_blobs SET data = substr(data, 1, 100)`)
		linked := r.get(request + "?media=links").want(200)
		check.Equal(t, "links", strings.Count(string(linked.Value), `"media:image/png;"`), 4)
		check.Contains(t, linked.Value, "Holiday", "And this?")
		r.get(request+"?media=all").wantError(400, agx.KindInvalidInput)
	})
}

func TestCallRequestLinksFilesOutsideMessages(t *testing.T) {
	r := newRig(t)
	audio := "OggS" + strings.Repeat("\x00", 2000)
	r.upload(requests, field{"request", `{"type":"transcription","model":"gpt-transcribe"}`}, field{"file", audio}).want(200)
	edit := `{"type":"image","model":"gpt-image-2","messages":[{"role":"user","content":"Bluer"}]}`
	r.upload(requests, field{"request", edit}, field{"files", pictureData(1)}, field{"mask", pictureData(2)}).want(200)

	var linked []byte
	for _, c := range r.get(conversations).Get("conversations").Items() {
		request := r.lastRequestOf(conversations + "/" + c.Get("id").Text())
		linked = append(linked, r.get(request+"?media=links").want(200).Value...)
	}
	check.Equal(t, "pictures", strings.Count(string(linked), `"media:image/png;"`), 2)
	check.Contains(t, linked, `"media:audio/ogg;"`)
	check.Lacks(t, linked, base64.StdEncoding.EncodeToString([]byte(pixel[:9])))
	check.Lacks(t, linked, "AAAAAAAA")
}

func TestCallRequestIsForThoseWhoMaySeeIt(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		r.work()
		acme := r.as("acme")
		run := acme.await(acme.start("chat"), agent.StatusCompleted)
		path := conversations + "/" + run.Get("conversation").Text()
		request := acme.lastRequestOf(path)

		check.Equal(t, "model", acme.get(request).want(200).Get("model").Text(), "claude:"+claudeModel)
		r.as("acme", store.ScopeApprove).get(request).want(200)
		r.as("root", store.ScopeAdmin).get(request).want(200)
		r.withKey(store.Key{Owner: "acme", Teams: []string{"chat"}}).get(request).want(200)

		r.as("acme", store.ScopeChat).get(request).wantError(403, agx.KindPermission)
		r.withKey(store.Key{Owner: "acme", Teams: []string{"payer"}}).get(request).wantError(403, agx.KindPermission)
		r.as("other").get(request).wantError(404, agx.KindNotFound)
		acme.get(path+"/calls/unknown/request").wantError(404, agx.KindNotFound)
	})
}

func TestImportedCallRequest(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		const call = `"started_at":"2026-01-01T00:00:00Z","type":"text","provider":"claude","model":"m","status":"completed"`
		const settings = `{"providerOptions":{"claude":{"authorization_token":"hunter2","top_k":5}}}`
		line := fmt.Sprintf(`{"version":1,"id":"old","created_at":"2026-01-01T00:00:00Z","updated_at":"2026-01-01T00:00:00Z",`+
			`"messages":[],"calls":[{"id":"bare",%s},{"id":"kept",%[1]s,"request":{"settings":%q,"input":["Hi"]}}]}`, call, settings)
		_, err := r.store.Import(t.Context(), strings.NewReader(line))
		check.NoError(t, err)

		bare := r.get(conversations+"/old/calls/bare/request").wantError(404, agx.KindNotFound)
		check.Contains(t, bare.Value, "was not kept")
		kept := r.get(conversations + "/old/calls/kept/request").want(200)
		check.Contains(t, kept.Value, `"top_k":5`)
		check.Lacks(t, kept.Value, "hunter2")
	})
}
