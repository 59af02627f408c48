package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// Most of these tests play the client's part, so that they decide when each call of a request ends, and what it returns.

// hedged is a recorder in the middle of a request.
type hedged struct {
	recorder agx.Middleware
	ctx      context.Context
}

// hedge records a request whose calls, and whose outcome, are up to a function.
func hedge(t *testing.T, st *store.Store, conversation string, serve func(hedged) (*agx.Response, error)) (*agx.Response, error) {
	recorder := st.Recorder()
	return recorder.Request(t.Context(), new(saying("", conversation, "Hi")), nil, func(ctx context.Context, _ *agx.Request, _ agx.Emit) (*agx.Response, error) {
		return serve(hedged{recorder, ctx})
	})
}

// call makes a call to a model, which ends at once with the given outcome.
func (h hedged) call(model string, res *agx.Response, err error) {
	call := agx.Call{Target: agx.Target{Model: model}, Request: &agx.Request{Type: agx.TypeText}}
	_, _ = h.recorder.Call(h.ctx, call, func(context.Context) (*agx.Response, error) { return res, err }) // it passes them on
}

// dollarReply returns a reply that took ten tokens and cost a dollar.
func dollarReply(messageID, responseID, text string) *agx.Response {
	m := agx.Assistant(text)
	m.ID = messageID
	return &agx.Response{
		Type: agx.TypeText, Messages: []agx.Message{m}, Usage: agx.Usage{InputTokens: 10}, Cost: &agx.Cost{USD: agx.Dollars(1)},
		Object: agx.ResponseObject{ID: responseID, Status: agx.StatusCompleted},
	}
}

// producers returns the models of the calls that hold a caller's response, which alone names the conversation.
func producers(c *store.Conversation) (models []string) {
	for _, call := range c.Calls {
		if call.Response != nil && call.Response.Conversation != "" {
			models = append(models, call.Model)
		}
	}
	return models
}

func TestResponseIsKeptWithTheCallThatProducedIt(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for name, c := range map[string]struct {
			first, second, returned *agx.Response
			want                    string
		}{
			"by its msg_id":        {dollarReply("a", "", "Yes"), dollarReply("b", "", "Yes"), dollarReply("a", "", "Yes"), "first"},
			"by the provider's id": {dollarReply("a", "1", "Yes"), dollarReply("a", "2", "Yes"), dollarReply("a", "1", "Yes"), "first"},
			"by its text":          {dollarReply("a", "", "Yes"), dollarReply("a", "", "No"), dollarReply("a", "", "Yes"), "first"},
			"although edited":      {dollarReply("a", "", "Yes"), dollarReply("b", "", "No"), dollarReply("a", "", "No"), "first"},
			"the latest of equals": {dollarReply("a", "", "Yes"), dollarReply("a", "", "Yes"), dollarReply("a", "", "Yes"), "second"},
			"the latest, if new":   {dollarReply("a", "", "Yes"), dollarReply("b", "", "No"), dollarReply("c", "", "Both"), "second"},
		} {
			res, err := hedge(t, st, "", func(h hedged) (*agx.Response, error) {
				h.call("first", c.first, nil)
				h.call("second", c.second, nil)
				h.call("cancelled", nil, &agx.Error{Kind: agx.KindCancelled, Partial: c.returned})
				return c.returned, nil
			})
			check.NoError(t, err)
			stored := load(t, st, res.Conversation)
			check.Equal(t, name+": the producer", producers(stored), []string{c.want})
			check.Equal(t, name+": the conversation's model", stored.Model, c.want)
			check.Equal(t, name+": the conversation's status", stored.Status, agx.StatusCompleted)
			check.Equal(t, name+": messages", transcript(stored.Messages), "Hi|"+c.returned.Text())
		}
	})
}

func TestReplyThatMiddlewareMadeUpBelongsToNoCall(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		_, err := hedge(t, st, "", func(h hedged) (*agx.Response, error) {
			h.call("down", nil, agx.KindOverloaded)
			return dollarReply("a", "", "Try later"), nil
		})
		check.NoError(t, err)
		c := only(t, st)
		check.Equal(t, "messages", transcript(c.Messages), "Hi|Try later")
		check.Equal(t, "the producer", producers(c), nil)
		check.Equal(t, "totals", c.Totals, store.Totals{Calls: 1, Failed: 1})
	})
}

func TestResponseThatSumsItsCallsIsCountedOnce(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		_, err := hedge(t, st, "", func(h hedged) (*agx.Response, error) {
			h.call("cut", nil, &agx.Error{Kind: agx.KindCutStream, Partial: dollarReply("a", "", "Y")})
			res := dollarReply("a", "", "Yes")
			h.call("fallback", res, nil)
			res.Usage.InputTokens = 20
			res.Cost = &agx.Cost{USD: agx.Dollars(2)}
			return res, nil
		})
		check.NoError(t, err)
		c := only(t, st)
		want := store.Totals{Calls: 2, Failed: 1, Unpriced: 1, InputTokens: 20, USD: agx.Dollars(2)}
		check.Equal(t, "totals", c.Totals, want)
		check.Equal(t, "the calls added up", c.Calls[0].Totals().Add(c.Calls[1].Totals()), want)
		check.Equal(t, "the response's cost", c.Calls[1].Response.Cost.USD, agx.Dollars(2))

		copied := stores.Open(t, stores.Address(t, "sqlite"))
		importAll(t, copied, export(t, st))
		check.Equal(t, "totals after an import", only(t, copied).Totals, want)
	})
}

func TestCallsThatOverlapTheEndOfTheirRequestAreAllKept(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const losers = 16
		var inFlight sync.WaitGroup
		_, err := hedge(t, st, "", func(h hedged) (*agx.Response, error) {
			for i := range losers {
				inFlight.Go(func() {
					res := dollarReply(fmt.Sprint(i), "", "No")
					h.call("loser", res, nil)
					res.Warnings = append(res.Warnings, agx.Warning{Message: "from middleware further out"})
				})
			}
			res := dollarReply("winner", "", "Yes")
			h.call("winner", res, nil)
			return res, nil
		})
		inFlight.Wait()
		check.NoError(t, err)
		c := only(t, st)
		check.Equal(t, "the producer", producers(c), []string{"winner"})
		check.Equal(t, "dollars", c.Totals.USD, agx.Dollars(losers+1))
	})
}

func TestLateCallJoinsItsConversation(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var late hedged
		res, err := hedge(t, st, "", func(h hedged) (*agx.Response, error) {
			late = h
			res := dollarReply("a", "", "Yes")
			h.call("winner", res, nil)
			return res, nil
		})
		check.NoError(t, err)

		var cancel context.CancelFunc
		late.ctx, cancel = context.WithCancel(late.ctx)
		cancel()
		late.call("loser", nil, &agx.Error{Kind: agx.KindCancelled, Partial: dollarReply("b", "", "N")})
		c := only(t, st)
		check.Equal(t, "calls", statuses(c), "[completed failed]")
		check.Equal(t, "its position", c.Calls[1].Position, 1)
		check.Equal(t, "dollars", c.Totals.USD, agx.Dollars(2))
		check.Equal(t, "messages", transcript(c.Messages), "Hi|Yes")
		check.Equal(t, "the conversation's status", c.Status, agx.StatusCompleted)

		check.NoError(t, st.Delete(t.Context(), res.Conversation))
		late.call("loser", dollarReply("c", "", "Secret"), nil)
		wantEmpty(t, st)
	})
}

func TestLateCallsOfARequestThatStoredNothingAreKept(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		named := create(t, st.As("named"))
		for owner, conversation := range map[string]string{"named": named, "unnamed": ""} {
			var late hedged
			_, err := hedge(t, st.As(owner), conversation, func(h hedged) (*agx.Response, error) {
				late = h
				return nil, agx.KindTimeout
			})
			check.ErrorIs(t, err, agx.KindTimeout)

			late.call("first", dollarReply("a", "", "Yes"), nil)
			late.call("second", dollarReply("b", "", "No"), nil)
			c := only(t, st.As(owner))
			check.Equal(t, owner+": dollars", c.Totals.USD, agx.Dollars(2))
			check.Equal(t, owner+": messages", c.Length, 0)
		}
	})
}

func TestRequestThatIsSentTwiceThroughTheClient(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		keepFirst := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			res, err := next(ctx, req, emit)
			var others sync.WaitGroup
			for range 2 {
				others.Go(func() { _, _ = next(ctx, req, nil) }) // the store shows how they ended
			}
			others.Wait()
			return res, err
		}}
		client := agxtest.Script(slices.Repeat([]agxtest.Reply{{Text: "Yes"}}, 3)...).Client().With(st.Recorder(), keepFirst)
		res := answer(t, client, saying("", "", "Hi"))

		c := only(t, st)
		check.Equal(t, "calls", statuses(c), "[completed completed completed]")
		check.Equal(t, "the first call's response", asJSON(t, c.Calls[0].Response), asJSON(t, res))
		check.Equal(t, "calls that hold the response", len(producers(c)), 1)
		check.Equal(t, "input tokens", c.Totals.InputTokens, 3*res.Usage.InputTokens)
	})
}
