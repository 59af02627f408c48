package store_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/dryrun"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

func cacheOf(st *store.Store) agx.Middleware { return st.ReplyCache(store.ReplyCacheOptions{}) }

func newSQLite(t testing.TB) *store.Store { return stores.Open(t, stores.Address(t, "sqlite")) }

func simulatedClient(t testing.TB, baseURL string, headers map[string]string) *agx.Client {
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	client, err := agx.NewClient(testkit.Options(baseURL, agx.HTTPOptions{Client: sim.Client(), Headers: headers}))
	check.NoError(t, err)
	return client
}

func plainClient(t testing.TB) *agx.Client { return simulatedClient(t, "http://127.0.0.1", nil) }

func isHit(t *testing.T, client *agx.Client, req agx.Request) bool {
	t.Helper()
	res, err := client.Do(t.Context(), &req)
	check.NoError(t, err)
	return res.ReplyCacheHit
}

var weatherTool = agx.Tool{
	Name:       "weather",
	Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
}

func TestAHitIsTheSameReplyAtNoCost(t *testing.T) {
	client := plainClient(t).With(cacheOf(newSQLite(t)))
	requests := []agx.Request{
		{Model: "openai:text-embedding-3-small", Input: []string{"a", "b"}, Dimensions: 4},
		{Model: "openai:whisper-1", File: &agx.File{Name: "a.ogg", Data: []byte("OggS\x00\x02 some sound")}},
	}
	for _, model := range slices.Concat(testkit.Models, testkit.CloudModels) {
		question := []agx.Message{agx.User("Weather?")}
		requests = append(requests,
			agx.Request{Model: model, Messages: question, Reasoning: &agx.Reasoning{}},
			agx.Request{Model: model, Messages: question, Schema: weatherTool.Parameters},
			agx.Request{Model: model, Messages: question, Tools: []agx.Tool{weatherTool}, ToolChoice: "required"})
	}
	for i, req := range requests {
		t.Run(fmt.Sprint(i, req.Model), func(t *testing.T) {
			paid, err := client.Do(t.Context(), &req)
			check.NoError(t, err)
			var streamed strings.Builder
			req.StreamCallback = func(ev agx.Event) {
				if ev.Name == agx.TextDelta || ev.Name == agx.JSONDelta {
					streamed.WriteString(ev.Part.Text)
				}
			}
			hit, err := client.Do(t.Context(), &req)
			check.NoError(t, err)

			check.Equal(t, "hits", []bool{paid.ReplyCacheHit, hit.ReplyCacheHit}, []bool{false, true})
			check.Equal(t, "deltas", streamed.String(), paid.Text())
			check.Equal(t, "usage", hit.Usage, agx.Usage{ServiceTier: "standard"})
			check.Equal(t, "cost", hit.Cost, &agx.Cost{})
			check.Equal(t, "object", hit.Object, paid.Object)
			check.Equal(t, "vectors", hit.Embeddings, paid.Embeddings)
			if len(paid.Messages) > 0 && paid.Messages[0].ID != "" {
				check.Lacks(t, hit.Messages[0].ID, paid.Messages[0].ID)
				hit.Messages[0].ID = paid.Messages[0].ID
			}
			check.Equal(t, "messages", asJSON(t, hit.Messages), asJSON(t, paid.Messages))
		})
	}
}

func TestTheReplyCachesKey(t *testing.T) {
	cache := cacheOf(newSQLite(t))
	client := plainClient(t).With(cache)
	base := func() agx.Request {
		req := saying(onResponses, "", "Hello")
		req.Files = []agx.File{picture(1)}
		return req
	}
	isHit(t, client, base())

	options := func(provider string) map[string]json.RawMessage {
		return map[string]json.RawMessage{provider: json.RawMessage(`{"truncation":"auto"}`)}
	}
	for name, change := range map[string]func(*agx.Request){
		"id":               func(r *agx.Request) { r.Messages[0].ID = "7" },
		"metadata":         func(r *agx.Request) { r.Metadata = map[string]string{"at": "noon"} },
		"prompt caching":   func(r *agx.Request) { r.Cache = &agx.Cache{} },
		"fallback":         func(r *agx.Request) { r.Fallback = []string{onClaude} },
		"no prefix":        func(r *agx.Request) { r.Model = "gpt-6-luna" },
		"another's option": func(r *agx.Request) { r.ProviderOptions = options("claude") },
	} {
		req := base()
		change(&req)
		check.Equal(t, "a hit despite "+name, isHit(t, client, req), true)
	}
	for name, change := range map[string]func(*agx.Request){
		"text":     func(r *agx.Request) { r.Messages[0] = agx.User("hello") },
		"history":  func(r *agx.Request) { r.Messages = slices.Insert(r.Messages, 0, agx.System("Be brief")) },
		"file":     func(r *agx.Request) { r.Files[0] = picture(2) },
		"model":    func(r *agx.Request) { r.Model = "openai:gpt-4o" },
		"provider": func(r *agx.Request) { r.Model = "openai-chat:gpt-6-luna" },
		"setting":  func(r *agx.Request) { r.MaxTokens = 5000 },
		"tools":    func(r *agx.Request) { r.Tools = []agx.Tool{weatherTool} },
		"schema":   func(r *agx.Request) { r.Schema = weatherTool.Parameters },
		"option":   func(r *agx.Request) { r.ProviderOptions = options("openai") },
		"skipping": func(r *agx.Request) { r.NoReplyCache = true },
	} {
		req := base()
		change(&req)
		check.Equal(t, "a hit despite "+name, isHit(t, client, req), false)
	}

	elsewhere := simulatedClient(t, "http://127.0.0.1:81", nil).With(cache)
	check.Equal(t, "a hit at another address", isHit(t, elsewhere, base()), false)
	routed := simulatedClient(t, "http://127.0.0.1", map[string]string{"X-Route": "b"}).With(cache)
	check.Equal(t, "a hit with another header", isHit(t, routed, base()), false)
	res, err := client.Do(replycache.Bypass(t.Context()), new(base()))
	check.NoError(t, err)
	check.Equal(t, "a hit on a bypass", res.ReplyCacheHit, false)
}

func TestWhatAPreviewMasksStillCountsInTheKey(t *testing.T) {
	cache := cacheOf(newSQLite(t))
	hits := func(query, header string) bool {
		provider := openaichat.New(openaichat.Config{
			BaseURL: "http://127.0.0.1/v1?route=" + query,
			APIKey:  rand.Text(),
			HTTP: agx.HTTPOptions{
				Client:  agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client(),
				Headers: map[string]string{"X-Virtual-Key": header},
			},
		})
		return isHit(t, testkit.ClientOf(t, "chat", provider).With(cache), saying("m", "", "Hello"))
	}
	hits("blue", "team-one")
	check.Equal(t, "a hit with another API key", hits("blue", "team-one"), true)
	check.Equal(t, "a hit with another query", hits("green", "team-one"), false)
	check.Equal(t, "a hit with another header", hits("blue", "team-two"), false)
}

func TestWhatIsNeverCached(t *testing.T) {
	st := newSQLite(t)
	stopping := func(status agx.Status, stop agx.StopReason, parts ...agx.Part) agxtest.Reply {
		message := agx.Assistant("So")
		message.Content = append(message.Content, parts...)
		object := agx.ResponseObject{Status: status, StopReason: stop}
		return agxtest.Reply{Response: &agx.Response{Messages: []agx.Message{message}, Object: object}}
	}
	cited := agx.Part{Type: agx.PartText, Text: "!", Sources: []agx.Source{{URL: "http://127.0.0.1/news"}}}
	for name, reply := range map[string]agxtest.Reply{
		"error":     {Err: &agx.Error{Kind: agx.KindInvalidRequest}},
		"empty":     {Text: " "},
		"cut":       stopping(agx.StatusIncomplete, agx.StopLength),
		"filtered":  stopping(agx.StatusIncomplete, agx.StopContentFilter),
		"refused":   stopping(agx.StatusCompleted, agx.StopRefusal),
		"searched":  stopping(agx.StatusCompleted, agx.StopEnd, cited),
		"arguments": stopping(agx.StatusCompleted, agx.StopToolCalls, agx.Part{Type: agx.PartToolCall, Arguments: "{"}),
	} {
		provider := agxtest.Script(reply)
		_, _ = provider.Client().With(cacheOf(st)).Do(t.Context(), new(saying("", "", "Hello")))
		check.Equal(t, "calls and rows for "+name, []int{len(provider.Requests()), rows(t, st, "agx_replies")}, []int{1, 0})
	}

	misfit := agx.Request{Messages: []agx.Message{agx.User("Hello")}, Schema: weatherTool.Parameters}
	_, err := agxtest.Script(agxtest.Reply{Text: "{}"}).Client().With(cacheOf(st)).Do(t.Context(), &misfit)
	check.ErrorIs(t, err, agx.KindBadOutput)

	client := plainClient(t).With(cacheOf(st))
	for _, text := range []string{
		`{"model":"gpt-6-luna","noReplyCache":true,"messages":[{"role":"user","content":"Hello"}]}`,
		`{"model":"gpt-6-luna","tools":[{"type":"web_search"}],"messages":[{"role":"user","content":"Hello"}]}`,
		`{"model":"gpt-image-2.6-flare","type":"image","messages":[{"role":"user","content":"A kite"}]}`,
		`{"model":"gpt-6-luna","messages":[{"role":"user","content":[{"type":"image","image_url":"http://127.0.0.1/a.png"}]}]}`,
	} {
		var req agx.Request
		check.NoError(t, json.Unmarshal([]byte(text), &req))
		isHit(t, client, req)
	}
	check.Equal(t, "rows", rows(t, st, "agx_replies"), 0)
}

func TestAFallbacksAnswerIsNotTheFirstModels(t *testing.T) {
	failure := agxtest.Reply{Err: &agx.Error{Kind: agx.KindServer}}
	client := agxtest.Script(failure, agxtest.Reply{Text: "b"}, agxtest.Reply{Text: "a"}).Client().With(cacheOf(newSQLite(t)))
	req := agx.Request{Model: "a", Fallback: []string{"b"}, Messages: []agx.Message{agx.User("Who?")}}
	for _, want := range []string{"b", "a", "a"} {
		res, err := client.Do(t.Context(), &req)
		check.NoError(t, err)
		check.Equal(t, "answer", res.Text(), want)
	}
}

func TestARetryIsNoHit(t *testing.T) {
	picky := func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		res, err := next(ctx)
		if err == nil && res.Text() == "bad" {
			return nil, &agx.Error{Kind: agx.KindBadOutput, Retryable: true}
		}
		return res, err
	}
	client := agxtest.Script(agxtest.Reply{Text: "bad"}, agxtest.Reply{Text: "good"}).Client()
	client = client.With(cacheOf(newSQLite(t)), agx.Middleware{Call: picky})
	req := saying("", "", "Hello")
	check.Equal(t, "hits", []bool{isHit(t, client, req), isHit(t, client, req)}, []bool{false, true})
}

func TestAnEmbeddingIsAHitOnlyIfEachBatchIs(t *testing.T) {
	client := plainClient(t).With(cacheOf(newSQLite(t)))
	const model = "bedrock:amazon.titan-embed-text-v2:0" // it takes one text at a time
	isHit(t, client, agx.Request{Model: model, Input: []string{"b"}})
	both := agx.Request{Model: model, Input: []string{"a", "b"}}
	check.Equal(t, "hits", []bool{isHit(t, client, both), isHit(t, client, both)}, []bool{false, true})
}

func TestTheReplyCacheKeepsOwnersApart(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		ann := st.As("ann")
		bob := st.As("bob")
		client := plainClient(t)
		for i, c := range []struct {
			middleware []agx.Middleware
			isHit      bool
		}{
			{[]agx.Middleware{cacheOf(ann)}, false},
			{[]agx.Middleware{cacheOf(st)}, false},
			{[]agx.Middleware{bob.Recorder(), cacheOf(ann)}, false},
			{[]agx.Middleware{bob.Recorder(), ann.Recorder(), cacheOf(st)}, false},
			{[]agx.Middleware{cacheOf(st), bob.Recorder()}, false},
			{[]agx.Middleware{cacheOf(bob)}, true},
			{[]agx.Middleware{ann.Recorder(), cacheOf(st)}, true},
		} {
			check.Equal(t, fmt.Sprint("hit ", i), isHit(t, client.With(c.middleware...), saying(onClaude, "", "Hi")), c.isHit)
		}
		check.Equal(t, "rows", rows(t, st, "agx_replies"), 3)

		whole := client.With(st.Recorder(), cacheOf(st))
		isHit(t, whole, saying(onClaude, create(t, ann, agx.System("Be brief")), "Hi"))
		check.Equal(t, "ann's rows", rows(t, st, "agx_replies WHERE owner = 'ann'"), 2)
	})
}

func TestAHitIsStoredAndGoesWithItsConversation(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client := plainClient(t).With(cacheOf(st), st.Recorder())
		paid := answer(t, client, saying(onClaude, "", "Hello"))
		hit := answer(t, client, saying(onClaude, "", "Hello"))
		c := load(t, st, hit.Conversation)
		check.Equal(t, "messages", transcript(c.Messages), "Hello|"+paid.Text())
		check.Equal(t, "totals", c.Totals, store.Totals{Calls: 1})
		check.Equal(t, "mark", c.Calls[0].ReplyCacheHit, true)
		check.Equal(t, "key", c.Calls[0].ReplyCacheKey, load(t, st, paid.Conversation).Calls[0].ReplyCacheKey)

		next := answer(t, client, saying("", hit.Conversation, "And?"))
		check.Equal(t, "provider of the next turn", next.Object.Provider, "claude")
		check.Equal(t, "a hit with the history loaded", isHit(t, client, saying("", paid.Conversation, "And?")), true)

		answer(t, client, saying(onClaude, "", "Something else"))
		check.NoError(t, st.Delete(t.Context(), hit.Conversation))
		check.Equal(t, "rows after deleting", rows(t, st, "agx_replies"), 1)
		_, err := st.Prune(t.Context(), store.PruneOptions{Before: time.Now().Add(time.Hour)})
		check.NoError(t, err)
		check.Equal(t, "rows after pruning", rows(t, st, "agx_replies")+rows(t, st, "agx_calls WHERE reply IS NOT NULL"), 0)
	})
}

func TestALateReplyGoesWithItsDeletedConversation(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var late func()
		hedge := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			late = func() { _, _ = next(ctx, req, nil) }
			return next(ctx, req, emit)
		}
		script := agxtest.Script(agxtest.Reply{Text: "Early"}, agxtest.Reply{Text: "Late"})
		client := script.Client().With(st.Recorder(), cacheOf(st), agx.Middleware{Request: hedge})
		check.NoError(t, st.Delete(t.Context(), answer(t, client, saying("", "", "Hi")).Conversation))
		late()
		awaitLedger(t, st)
		check.Equal(t, "calls and replies", []int{rows(t, st, "agx_calls"), rows(t, st, "agx_replies")}, []int{2, 0})
	})
}

func changeReplies(t *testing.T, st *store.Store, statement string) {
	t.Helper()
	_, err := storage.Of(st).Pool().ExecContext(t.Context(), statement)
	check.NoError(t, err)
}

func TestCachedRepliesExpireAndMakeRoom(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const maxBytes = 10_000
		client := plainClient(t).With(st.ReplyCache(store.ReplyCacheOptions{MaxBytes: maxBytes}))
		numbered := func(i int) agx.Request { return saying(onChat, "", fmt.Sprint("Number ", i)) }
		var senders sync.WaitGroup
		for i := range 30 {
			senders.Go(func() { isHit(t, client, numbered(i%25)) })
		}
		senders.Wait()
		size := number(t, st, "SELECT sum(ends - begins) FROM agx_replies")
		if size > maxBytes || size < maxBytes/2 {
			t.Errorf("the replies take %d bytes, want nearly %d", size, maxBytes)
		}

		check.Equal(t, "hits", []bool{isHit(t, client, numbered(99)), isHit(t, client, numbered(99))}, []bool{false, true})
		impatient := plainClient(t).With(st.ReplyCache(store.ReplyCacheOptions{TTL: time.Nanosecond}))
		check.Equal(t, "a hit under a shorter time to live", isHit(t, impatient, numbered(99)), false)

		isHit(t, client, numbered(98))
		changeReplies(t, st, "UPDATE agx_replies SET expires_at = 1")
		check.Equal(t, "a hit after expiry", isHit(t, client, numbered(98)), false)
		check.Equal(t, "rows", rows(t, st, "agx_replies"), 1)

		changeReplies(t, st, "UPDATE agx_replies SET expires_at = 1")
		_, err := st.Prune(t.Context(), store.PruneOptions{Before: time.Now()})
		check.NoError(t, err)
		tiny := plainClient(t).With(st.ReplyCache(store.ReplyCacheOptions{MaxBytes: 1000}))
		isHit(t, tiny, numbered(1))
		check.Equal(t, "rows after pruning and a large reply", rows(t, st, "agx_replies"), 0)
	})
}

func TestAFailingReplyCacheIsNoObstacle(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			st := stores.Open(t, address)
			hits := func(st *store.Store, text string) bool {
				return isHit(t, plainClient(t).With(cacheOf(st)), saying(onChat, "", text))
			}
			hits(st, "Old")

			inspecting, _ := dryrun.Inspect(t.Context())
			readOnly, err := auto.Open(inspecting, address)
			check.NoError(t, err)
			defer readOnly.Close()
			check.Equal(t, "hits when read-only", []bool{hits(readOnly, "New"), hits(readOnly, "Old")}, []bool{false, true})

			changeReplies(t, st, "UPDATE agx_replies SET body = 'damaged'")
			check.Equal(t, "hits after damage", []bool{hits(st, "Old"), hits(st, "Old")}, []bool{false, true})
			changeReplies(t, st, "DROP TABLE agx_replies")
			check.Equal(t, "a hit with no table", hits(st, "Old"), false)
		})
	}
}

func TestAReadOnlyStoreOfFormat1HasNoHits(t *testing.T) {
	address := stores.Address(t, "sqlite")
	old, err := os.ReadFile("../testdata/v1/agx.db")
	check.NoError(t, err)
	check.NoError(t, os.WriteFile(address, old, 0o600))
	inspecting, _ := dryrun.Inspect(t.Context())
	st, err := auto.Open(inspecting, address)
	check.NoError(t, err)
	defer st.Close()

	client := plainClient(t).With(cacheOf(st))
	req := saying(onChat, "", "Hello")
	check.Equal(t, "hits", []bool{isHit(t, client, req), isHit(t, client, req)}, []bool{false, false})
}

func TestAHitLeavesItsPlaceInTheThrottleToItsReader(t *testing.T) {
	opts := agx.Options{
		Providers: map[string]agx.Provider{"script": agxtest.Script(agxtest.Reply{Text: "Hi"})},
		Throttles: map[string]agx.Throttle{"script": {Concurrent: 1}},
	}
	client, err := agx.NewClient(opts)
	check.NoError(t, err)
	client = client.With(cacheOf(newSQLite(t)))
	req := saying("m", "", "Hello")
	isHit(t, client, req)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, err := range client.Stream(ctx, &req) {
		check.NoError(t, err)
		_, err = client.Do(ctx, &req)
		check.NoError(t, err)
	}
}

func TestTheReplyCacheHoldsNoSecretOption(t *testing.T) {
	st := newSQLite(t)
	reply := &agx.Response{
		Messages:      []agx.Message{agx.Assistant("Hi")},
		RequestParams: json.RawMessage(`{"extra_headers":{"a":"hush-hush"}}`),
	}
	isHit(t, agxtest.Script(agxtest.Reply{Response: reply}).Client().With(cacheOf(st)), saying("", "", "Hello"))
	var body []byte
	check.NoError(t, storage.Of(st).Pool().QueryRowContext(t.Context(), "SELECT body FROM agx_replies").Scan(&body))
	check.Lacks(t, body, "hush-hush")
}

func BenchmarkReplyCacheHit(b *testing.B) {
	for _, engine := range stores.Engines {
		b.Run(engine, func(b *testing.B) {
			client := plainClient(b).With(cacheOf(stores.Open(b, stores.Address(b, engine))))
			req := saying(onResponses, "", "Hello")
			for b.Loop() {
				_, err := client.Do(b.Context(), &req)
				check.NoError(b, err)
			}
		})
	}
}
