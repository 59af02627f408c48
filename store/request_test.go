package store_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// wire checks stored requests against the bodies that a simulator was sent.
type wire struct {
	rig
	t *testing.T
	// inner is the middleware inside the recorder.
	inner []agx.Middleware
}

func newWire(t *testing.T, st *store.Store, answer func(agxtest.Prompt) *agxtest.Answer, inner ...agx.Middleware) wire {
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true, Answer: answer})
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: sim.Client()}))
	check.NoError(t, err)
	return wire{rig: rig{Client: client.With(inner...).With(st.Recorder()), sim: sim}, t: t, inner: inner}
}

var formBoundary = regexp.MustCompile(`(?m)^--[\w-]+`)

func withoutBoundaries(body []byte) string { return formBoundary.ReplaceAllString(string(body), "--") }

// bodyOf returns what a provider gets for a request.
func (w wire) bodyOf(req *agx.Request) string {
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true})
	sim.Inject(agxtest.Fault{Status: 400})
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: sim.Client()}))
	check.NoError(w.t, err)
	_, err = client.With(w.inner...).Do(w.t.Context(), req)
	if len(sim.Requests()) == 0 {
		w.t.Fatalf("nothing was sent: %v", err)
	}
	return withoutBoundaries(sim.Requests()[0].Body)
}

// bodiesIn returns the body that each call's request gives now, in the order in which the calls were made.
func (w wire) bodiesIn(st *store.Store) []string {
	w.t.Helper()
	byCall := map[string]string{}
	var ids []string
	for _, id := range listed(w.t, st, store.Filter{Limit: 1000}) {
		for _, call := range load(w.t, st, id).Calls {
			req, err := st.Request(w.t.Context(), id, call.ID)
			check.NoError(w.t, err)
			order := call.StartedAt.Format("150405.000000") + call.ID
			byCall[order] = w.bodyOf(req)
			ids = append(ids, order)
		}
	}
	slices.Sort(ids)
	var bodies []string
	for _, id := range ids {
		bodies = append(bodies, byCall[id])
	}
	return bodies
}

// wantSameAgain checks the requests from one on, in the store and in one that has imported its export.
func (w wire) wantSameAgain(st *store.Store, from int) {
	w.t.Helper()
	var sent []string
	for _, request := range w.sim.Requests()[from:] {
		sent = append(sent, withoutBoundaries(request.Body))
	}
	check.Equal(w.t, "bodies", w.bodiesIn(st), sent)

	copied := stores.Open(w.t, stores.Address(w.t, "sqlite"))
	importAll(w.t, copied, export(w.t, st))
	check.Equal(w.t, "bodies after an import", w.bodiesIn(copied), sent)
	check.Equal(w.t, "the second export", export(w.t, copied), export(w.t, st))
}

func cached(m agx.Message) agx.Message {
	m.Content = slices.Clone(m.Content)
	m.Content[0].Cache = &agx.Cache{}
	return m
}

func TestRequestOfEveryTypeCanBeSentAgain(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		w := newWire(t, st, nil)
		for _, req := range requestsOfEveryType() {
			answer(t, w.Client, req)
		}
		edit := saying("openai:gpt-image-1", "", "Add a hat")
		edit.Type = agx.TypeImage
		edit.Files = []agx.File{picture(1)}
		edit.Image = &agx.ImageOptions{Size: "1024x1024", Mask: new(picture(2))}
		answer(t, w.Client, edit)
		answer(t, w.Client, agx.Request{Model: "openai:text-embedding-3-small", Input: append(slices.Repeat([]string{"a"}, 2048), "b"), Dimensions: 2})

		for _, model := range testkit.Models {
			tuned := saying(model, "", "Tuned")
			tuned.Temperature = new(0.0)
			tuned.Stop = []string{"END"}
			tuned.Tools = []agx.Tool{{Name: "add", Parameters: json.RawMessage("{ \"type\": \"object\",\n\"description\": \"caf\\u00e9 <1.50>\" }")}}
			tuned.ProviderOptions = map[string]json.RawMessage{"openai": json.RawMessage(`{"prompt_cache_key": "shop", "top_logprobs": 2}`)}
			answer(t, w.Client, tuned)
		}
		w.wantSameAgain(st, 0)
	})
}

func TestRequestHasItsHistoryAndItsOwnModel(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		w := newWire(t, st, nil)
		id := answer(t, w.Client, saying(onResponses, "", "One")).Conversation
		req := saying("", id, "Two")
		req.Fallback = []string{onClaude}
		req.Metadata = map[string]string{"shop": "north"}
		w.sim.Inject(agxtest.Fault{Status: 500}, agxtest.Fault{Status: 429}, agxtest.Fault{Status: 503})
		answer(t, w.Client, req)

		c := load(t, st, id)
		got, err := st.Request(t.Context(), id, c.Calls[4].ID)
		check.NoError(t, err)
		want := agx.Request{Type: agx.TypeText, Model: onClaude, Messages: c.Messages[:3], Metadata: req.Metadata}
		check.Equal(t, "the fallback's request", asJSON(t, got), asJSON(t, want))

		w.sim.Inject(agxtest.Fault{Status: 500}, agxtest.Fault{Status: 400}, agxtest.Fault{Status: 400})
		for _, conversation := range []string{id, ""} {
			_, err = w.Do(t.Context(), new(saying(onChat, conversation, "Refused")))
			check.ErrorIs(t, err, agx.KindInvalidRequest)
		}
		answer(t, w.Client, saying(onChat, id, "Three"))
		w.wantSameAgain(st, 0)
	})
}

func TestCorrectiveTurnsCanBeSentAgain(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		w := newWire(t, st, func(p agxtest.Prompt) *agxtest.Answer {
			return &agxtest.Answer{Text: []string{`{"a":1}`, `{"b":2}`, `{"total":3}`}[p.Turns]}
		})
		for _, model := range testkit.Models {
			req := saying(model, "", "Total?")
			req.Schema = totalSchema
			req.SchemaAsHint = model == onChat
			req.Corrections = 2
			w.sim.Inject(agxtest.Fault{}, agxtest.Fault{Status: 500})
			check.Equal(t, "calls", statuses(load(t, st, answer(t, w.Client, req).Conversation)), "[failed failed failed completed]")
		}
		w.wantSameAgain(st, 0)
	})
}

func TestRequestWithRefusedReasoningCanBeSentAgain(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		w := newWire(t, st, nil)
		req := agx.Request{Model: onClaude, Messages: []agx.Message{agx.System("Dawn."), agx.User("Hi")}, Reasoning: &agx.Reasoning{Effort: "low"}}
		reply := answer(t, w.Client, req).Messages[0]
		req.Messages = []agx.Message{agx.System("Dusk."), agx.User("Hi"), reply, agx.User("Go on")}
		check.Equal(t, "refused", answer(t, w.Client, req).Warned(agx.WarnReasoningRejected), true)
		w.wantSameAgain(st, 0)
	})
}

func TestRecognisedHistoryKeepsTheCacheMarksOfEachRequest(t *testing.T) {
	for name, isMarked := range map[string]func(turn, newest int) bool{
		"moved":        func(turn, newest int) bool { return turn == newest },
		"added":        func(int, int) bool { return true },
		"the last six": func(turn, newest int) bool { return turn > newest-6 },
		"now and then": func(turn, newest int) bool { return (turn+newest)%3 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			st := stores.Open(t, stores.Address(t, "sqlite"))
			w := newWire(t, st, nil)
			var replies []agx.Message
			for newest := range 9 {
				history := []agx.Message{cached(agx.System("Be brief."))}
				for turn := 0; turn <= newest; turn++ {
					question := agx.User(fmt.Sprint("Question ", turn))
					if isMarked(turn, newest) {
						question = cached(question)
					}
					history = append(append(history, question), replies[turn:min(turn+1, newest)]...)
				}
				replies = append(replies, answer(t, w.Client, agx.Request{Model: onClaude, Messages: history}).Messages...)
			}
			check.Equal(t, "messages", only(t, st).Length, 19)
			w.wantSameAgain(st, 0)
		})
	}
}

func TestRequestOutlivesTheSourceOfItsFork(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		w := newWire(t, st, nil)
		history := []agx.Message{showing(t, picture(3))}
		first := answer(t, w.Client, agx.Request{Model: onClaude, Messages: history})
		history = append(history, first.Messages...)
		answer(t, w.Client, saying(onClaude, first.Conversation, "More"))

		answer(t, w.Client, saying(onResponses, fork(t, st, first.Conversation, 2), "Forked"))
		answer(t, w.Client, agx.Request{Model: onChat, Messages: append(history, agx.User("Edited"))})
		history[1].ID = ""
		answer(t, w.Client, agx.Request{Model: onChat, Messages: append(history, agx.User("A stranger"))})
		check.NoError(t, st.Delete(t.Context(), first.Conversation))
		w.wantSameAgain(st, 2)
	})
}

func TestCallsThatMiddlewareMakesHaveTheirOwnRequests(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var w wire
		var late func()
		w = newWire(t, st, nil, agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			if late != nil {
				return next(ctx, req, emit)
			}
			late = func() { _, _ = next(ctx, req, nil) }
			_, _ = w.Do(ctx, new(saying(onChat, "", "Is this allowed?")))
			_, _ = next(ctx, &agx.Request{Model: "openai:text-embedding-3-small", Input: []string{"a query"}, Dimensions: 2}, nil)
			return next(ctx, req, emit)
		}})
		answer(t, w.Client, saying(onClaude, create(t, st, agx.User("Hi"), agx.Assistant("Hello")), "More"))
		late()
		check.Equal(t, "calls", len(only(t, st).Calls), 4)
		w.wantSameAgain(st, 0)
	})
}

func TestSecretsInARequestAreNotStored(t *testing.T) {
	const options = `{"stop_reason":"none","prompt_cache_key":"shop","help":"https://127.0.0.1/a?page=2",` +
		`"format":{"properties":{"token":{"type":"string"}}},` +
		`"login":{"api_key":"%s","credentials":{"user":["%[1]s"]},"headers":{"X-Shop":"%[1]s"}},` +
		`"servers":["https://%[1]s@127.0.0.1/mcp","https://127.0.0.1/mcp?v=2&access_token=%[1]s&sig=%[1]s","https://127.0.0.1/%s/mcp"]}`
	stores.Each(t, func(t *testing.T, st *store.Store) {
		web := testkit.Replying(200, `{"choices":[{"message":{"role":"assistant","content":"Hi"},"finish_reason":"stop"}]}`)
		client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: &http.Client{Transport: web}}))
		check.NoError(t, err)
		req := saying(onChat, "", "Hi")
		req.Extra = `{"apiKey":"hunter2"}`
		req.ProviderOptions = map[string]json.RawMessage{"openai-chat": fmt.Appendf(nil, options, "hunter2", strings.Repeat("hunter2", 4))}
		c := load(t, st, answer(t, client.With(st.Recorder()), req).Conversation)
		check.Lacks(t, export(t, st), "hunter2")

		got, err := st.Request(t.Context(), c.ID, c.Calls[0].ID)
		check.NoError(t, err)
		check.Equal(t, "options", string(got.ProviderOptions["openai-chat"]), fmt.Sprintf(options, "****", "****"))
	})
}

func TestOwnSecretUnderAnyNameIsNotStoredWithARequest(t *testing.T) {
	const token = "tk-5f0c1e77a9b24d38"
	t.Setenv("SHOP_API_TOKEN", token)
	st := stores.Open(t, stores.Address(t, "sqlite"))
	req := saying("", "", "Hi")
	req.ProviderOptions = map[string]json.RawMessage{"claude": json.RawMessage(`{"note":"use ` + token + `"}`)}
	answer(t, scripted(st, agxtest.Reply{Text: "Yes"}), req)
	check.Contains(t, export(t, st), "use ****")
	check.Lacks(t, export(t, st), token)
}

func TestRequestThatIsNotThere(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		id := create(t, st, agx.User("Private"), agx.Assistant("Noted"))
		client := meanwhile(st, agxtest.Script(agxtest.Reply{Text: "Yes"}), func() { check.NoError(t, st.Delete(t.Context(), id)) })
		c := load(t, st, answer(t, client, saying("", id, "More")).Conversation)
		check.Lacks(t, export(t, st), "Private")

		for call, want := range map[string]string{c.Calls[0].ID: "was not kept", "": "before requests were kept", "other": `call "other"`} {
			_, err := st.Request(t.Context(), c.ID, call)
			check.ErrorIs(t, err, store.ErrNotFound)
			check.Contains(t, err.Error(), want)
		}
		c = load(t, st, answer(t, scripted(st, agxtest.Reply{Text: "Yes"}), saying("", "", "Mine")).Conversation)
		_, err := st.As("other").Request(t.Context(), c.ID, c.Calls[0].ID)
		check.ErrorIs(t, err, store.ErrNotFound)
	})
}

func TestImportedRequestMayReferToAnything(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	for i, request := range []string{
		`7`,
		`{"settings":"["}`,
		`{"base":"a"}`,
		`{"base":"b","settings":"{}","messages":[{"of":"base","upto":1}]}`,
		`{"base":"gone","settings":"{}","messages":[{"of":"base","upto":1}]}`,
		`{"settings":"{}","messages":[{"of":"conversation","upto":2}]}`,
		`{"settings":"{}","messages":[{"of":"conversation","from":-1,"upto":1}]}`,
		`{"settings":"{}","messages":[{"of":"conversation","upto":9000000000000}]}`,
		`{"settings":"{}","messages":[{"of":"elsewhere","upto":1}]}`,
		`{"settings":"{}","messages":[{"message":7}]}`,
	} {
		const line = `{"version":1,"id":"%d","messages":[{"role":"user","content":"Hi"}],"calls":[{"id":"a","request":%s},` +
			`{"id":"b","request":{"base":"a","messages":[{"of":"base","upto":1}]}}]}`
		importAll(t, st, fmt.Sprintf(line, i, request))
		check.Equal(t, "calls", len(load(t, st, fmt.Sprint(i)).Calls), 2)
		_, err := st.Request(t.Context(), fmt.Sprint(i), "a")
		check.Contains(t, fmt.Sprint(request, err), "damaged")
	}
}

func TestRequestsTakeLittleSpace(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	tools := []agx.Tool{{Name: "add", Description: strings.Repeat("Adds. ", 100)}, {Name: "take", Description: strings.Repeat("Takes. ", 100)}}
	var history []agx.Message
	for turn := range 30 {
		history = append(history, cached(agx.User(fmt.Sprint("Question ", turn))))
		history = append(history, answer(t, scripted(st, agxtest.Reply{Text: "Yes"}), agx.Request{Messages: history, Tools: tools}).Messages...)
	}
	check.Equal(t, "blobs", rows(t, st, "agx_blobs"), 1)
	if longest := number(t, st, "SELECT max(length(body)) FROM agx_calls"); longest > 1500 {
		t.Errorf("a call takes %d bytes", longest)
	}

	// Only the request needs the tools, so nothing else misses them.
	const damage = "UPDATE agx_blobs SET data = x'7b'"
	execute(t, st, damage, "")
	c := only(t, st)
	_, err := st.LastAnswer(t.Context(), c.ID, "")
	check.NoError(t, err)
	_, err = st.Request(t.Context(), c.ID, c.Calls[0].ID)
	check.Contains(t, fmt.Sprint(err), "damaged")
}

func TestUnknownKeysOfAToolAreNotStored(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	req := saying(onClaude, "", "Hi")
	req.Tools = []agx.Tool{{Name: "look", Extra: `{"authorization":"misplaced"}`}}
	answer(t, newRig(t, st).Client, req)
	check.Lacks(t, export(t, st), "misplaced")
}

func TestSecretsInRequestParamsAreNotStored(t *testing.T) {
	const params = `{"headers":{"X-Team":"hunter2"},"credentials":{"value":"hunter2"},"seed":1}`
	stored := asJSON(t, store.Call{Response: &agx.Response{RequestParams: []byte(params)}})
	check.Contains(t, stored, strings.ReplaceAll(params, "hunter2", "****"))
}
