//go:build unix

package upgrade

import (
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

// photo is large enough to be stored apart from its message.
var photo = testkit.PNG(testkit.Noise(64, 64, 1))

const embedding = `{"model":"text-embedding-3-small","input":["a walnut desk","an oak table"]}`

func saying(text string) string {
	return fmt.Sprintf(`{"model":"gpt-6-luna","messages":[{"role":"user","content":%q}]}`, text)
}

// send makes a request, and returns the id of its conversation, which an embedding does not give.
func (s *site) send(api harness.API, path, request string) string {
	var response struct{ Conversation string }
	check.NoError(s.t, api.Post(s.t.Context(), path, request).Decode(&response))
	return response.Conversation
}

// fillConversations returns the id of a fork, which shares a photo with its parent.
func (s *site) fillConversations() string {
	api := s.oldServer.API(s.shop)
	const withImage = `{"model":"claude-haiku-5-5","metadata":{"shop":"Zürich"},"messages":[{"role":"user","content":[
		{"type":"text","text":"What is on this receipt?"},{"type":"image","image_url":"data:image/png;base64,%s"}]}]}`
	parent := s.send(api, "/requests", fmt.Sprintf(withImage, base64.StdEncoding.EncodeToString(photo)))
	s.send(api, "/conversations/"+parent+"/messages", saying("And the total?"))

	var fork struct{ ID string }
	check.NoError(s.t, api.Post(s.t.Context(), "/conversations/"+parent+"/fork", `{"length":2}`).Decode(&fork))
	s.send(api, "/conversations/"+fork.ID+"/messages", saying("And the marzipan?"))

	s.send(api, "/requests", embedding)
	s.send(s.oldServer.API(s.spent), "/requests", saying("This uses up the cap."))
	return fork.ID
}

// useOldConversations reads, searches and continues the fork, with today's server.
func (s *site) useOldConversations(fork string) {
	ctx := s.t.Context()
	api := s.server.API(s.shop)
	check.Equal(s.t, "the fork's photo", api.Get(ctx, "/conversations/"+fork+"/media/0.1").Body, photo)

	var found store.Page
	check.NoError(s.t, api.Get(ctx, "/conversations?q=marzipan").Decode(&found))
	if len(found.Conversations) != 1 || found.Conversations[0].ID != fork {
		s.t.Errorf("a search for the fork found %+v", found.Conversations)
	}

	s.send(api, "/conversations/"+fork+"/messages", saying("And the tax?"))
	s.send(s.oldServer.API(s.shop), "/conversations/"+fork+"/messages", saying("And the tip?"))
	var continued struct{ Messages []agx.Message }
	check.NoError(s.t, api.Get(ctx, "/conversations/"+fork).Decode(&continued))
	check.Equal(s.t, "the fork's messages, after a turn with each version", len(continued.Messages), 8)
	s.send(api, "/requests", embedding)
}

// checkOldKeysKeepTheirLimits uses today's server.
func (s *site) checkOldKeysKeepTheirLimits(fork string) {
	ctx := s.t.Context()
	spent := s.server.API(s.spent)
	request := saying("Once more?")
	check.Equal(s.t, "a spent key", spent.Post(ctx, "/requests", request).Status, http.StatusPaymentRequired)
	check.Equal(s.t, "another owner's key", spent.Get(ctx, "/conversations/"+fork).Status, http.StatusNotFound)
	check.Equal(s.t, "a revoked key", s.server.API(s.revoked).Get(ctx, "/me").Status, http.StatusUnauthorized)
}
