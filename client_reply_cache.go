package agx

import (
	"context"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/textx"
)

// The reply cache stands in for the provider: it is keyed by the fitted request, and holds the response as the provider
// gave it. So a hit is restored and checked for the request at hand, like any reply. Package internal/replycache says
// how the cache gets here, and client_reply_cache_key.go makes the key.

// cacheSlot is the place of one call's reply in the cache.
type cacheSlot struct {
	out        *outgoing
	shelf      replycache.Shelf
	owner, key string
}

// cacheSlot returns nil if the call is not to use the reply cache.
func (out *outgoing) cacheSlot(ctx context.Context) *cacheSlot {
	shelf := replycache.Offered(ctx, &out.request)
	if shelf == nil || !out.mayBeCached() {
		return nil
	}
	owner, isSure := replycache.Owner(ctx)
	if !isSure {
		return nil
	}
	question, err := out.cacheQuestion(ctx, owner)
	if err != nil || question.Route.HasRecordings { // the provider will report an error
		return nil
	}
	key, err := question.key()
	if err != nil {
		return nil
	}
	return &cacheSlot{out: out, shelf: shelf, owner: owner, key: key}
}

// mayBeCached is false for an image, of which a new one is expected each time, and for a request whose answer depends
// on something outside it.
func (out *outgoing) mayBeCached() bool {
	r := &out.request
	isHosted := func(t Tool) bool { return t.isHosted() }
	isRemote := func(m Message) bool { return hasRemoteMedia(m.Content) }
	providersConversation := jsonx.Value(r.ProviderOptions[out.backend.name]).Get("conversation")
	switch {
	case r.NoReplyCache, r.Type == TypeImage, providersConversation.Present():
		return false
	case out.aim != nil && !out.aim.MayBeCached():
		return false
	}
	return !slices.ContainsFunc(r.Tools, isHosted) && !slices.ContainsFunc(r.Messages, isRemote)
}

// find returns the cached reply as the answer to the call, or nil.
func (s *cacheSlot) find(ctx context.Context, msgID string) *Response {
	stored := s.shelf.Get(ctx, s.key)
	var given Response
	if stored == nil || given.UnmarshalJSON(stored) != nil {
		return nil
	}
	use := s.use()
	use.IsHit = true
	use.Tokens = given.Usage.PromptTokens() + given.Usage.OutputTokens

	given.Usage = Usage{}
	given.Cost = &Cost{}
	given.ReplyCacheHit = true
	res, err := s.out.finishReply(&given, msgID)
	if err != nil || !isWorthCaching(res) { // two schemas may be fitted alike, and the reply fit only the other
		return nil
	}
	replycache.Note(ctx, use)
	return res
}

// keep caches what the provider gave, if the response that was made of it is a good one.
func (s *cacheSlot) keep(ctx context.Context, given Response, res *Response) {
	isReplayed := res.Warned(WarnSimulated) && !replycache.IsSimulated(ctx) // through a wrapped transport
	if !isWorthCaching(res) || isReplayed {
		return
	}
	given.Object = res.Object

	// A response's own JSON leaves out some of an embedding and of a transcription.
	var w jsonx.Writer
	w.Open('{')
	given.writeTurn(&w, given.Embeddings == nil)
	if given.Embeddings != nil {
		given.writeEmbeddings(&w)
	}
	given.writeWarnings(&w)
	w.Members(jsonx.Value(given.Extra))
	s.shelf.Put(ctx, s.owner, s.key, w.Close('}').Buf)
	replycache.Note(ctx, s.use())
}

func (s *cacheSlot) use() replycache.Use {
	return replycache.Use{Shelf: s.shelf, Key: s.key, Request: &s.out.request}
}

// isWorthCaching reports whether a reply is whole, says something, and will not go stale. Whoever gets another kind
// is likely to ask again, for a better one.
func isWorthCaching(res *Response) bool {
	if res.Object.Status != StatusCompleted || res.Warned(WarnArgumentsInvalid) {
		return false
	}
	if res.Type == TypeEmbedding {
		return true
	}
	stop := res.Object.StopReason
	hasEnded := stop == StopEnd || stop == StopToolCalls
	isEmpty := textx.Blank(res.Text()) && res.ToolCalls() == nil
	return hasEnded && !isEmpty && !slices.ContainsFunc(res.Messages[0].Content, spoilsCaching)
}

// spoilsCaching also finds the work of tools that came through a provider's options, or that a model always has.
func spoilsCaching(p Part) bool {
	isFromWeb := func(s Source) bool { return s.URL != "" }
	hasBrokenArguments := p.Type == PartToolCall && p.Arguments != "" && !jsonx.Value(p.Arguments).IsObject()
	return p.Type == PartProvider || p.isMedia() || hasBrokenArguments || slices.ContainsFunc(p.Sources, isFromWeb)
}
