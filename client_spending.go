package agx

import (
	"slices"
	"sync"
)

// spending adds up the calls of one dispatch that were paid for: retries, fallbacks, corrective turns and batches.
type spending struct {
	calls int
	usage Usage
	usd   USD
	// unpriced says that the cost of some call is unknown, and so the total is.
	unpriced bool
	// unreported says that some call gave neither its usage nor its cost.
	unreported bool
	// reachedProvider says that not every call was a hit in the reply cache.
	reachedProvider bool
	last            *Response
}

// addFailure counts a call that failed, if the model had begun to work.
func (s *spending) addFailure(err *Error) {
	partial := err.Partial
	if partial == nil {
		return
	}
	hasContent := slices.ContainsFunc(partial.Messages, func(m Message) bool { return len(m.Content) > 0 })
	if hasContent || partial.hasFigures() {
		s.add(partial)
	}
}

func (s *spending) add(res *Response) {
	s.calls++
	s.last = res
	s.usage = s.usage.Add(res.Usage)
	if !res.ReplyCacheHit {
		s.reachedProvider = true
	}
	if !res.hasFigures() {
		s.unreported = true
	}
	if res.Cost == nil {
		s.unpriced = true
	} else {
		s.usd = s.usd.Add(res.Cost.USD)
	}
}

// totalOf returns a response with the usage and the cost of all the calls. It makes a copy to do so, since call
// middleware may have kept the original as that one call's record. For nil, which is the Partial
// of a call that got nowhere, the last response that was paid for stands in.
func (s *spending) totalOf(res *Response) *Response {
	if res == nil {
		res = s.last
	}
	isTheOnlyCall := s.calls == 1 && res == s.last
	if s.calls == 0 || isTheOnlyCall {
		return res
	}
	total := *res
	total.Usage = s.usage
	total.ReplyCacheHit = res.ReplyCacheHit && !s.reachedProvider
	total.Cost = nil
	if !s.unpriced {
		total.Cost = &Cost{USD: s.usd}
	}
	switch {
	case s.unreported && !total.Warned(WarnUsageMissing):
		total.Warnings = append(slices.Clip(total.Warnings), Warning{
			Code:    WarnUsageMissing,
			Message: "an earlier call reported no usage, so the whole cost is unknown",
		})
	case s.unpriced && res.Cost != nil:
		total.Warnings = append(slices.Clip(total.Warnings), Warning{
			Code:    WarnCostUnknown,
			Message: "an earlier call has no known cost, so the whole cost is unknown",
		})
	}
	return &total
}

// innerCalls adds up the calls that one Middleware.Call makes through next. Those outside it, such as
// a recorder or a spending cap, see a single call. That must carry all that was paid, whatever is returned.
type innerCalls struct {
	mu sync.Mutex
	// made also holds the calls that spent leaves out.
	made  []innerCall
	spent spending
}

type innerCall struct {
	reply replyMark
	usage Usage
}

// add leaves out a failure with no usage, as the loser of a hedge often is, so that the others' cost stays known.
func (c *innerCalls) add(res *Response, err *Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		res = err.Partial
	}
	if res == nil {
		c.made = append(c.made, innerCall{})
		return
	}
	c.made = append(c.made, innerCall{reply: markOf(res), usage: res.Usage})
	if err == nil || res.hasFigures() {
		c.spent.add(res)
	}
}

func (r *Response) hasFigures() bool { return r.hasUsage() || r.Cost != nil }

// chargeTo puts the totals on what the middleware returned, unless that has the figures of its only call.
func (c *innerCalls) chargeTo(res *Response, err *Error) (*Response, *Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	returned := res
	if err != nil {
		returned = err.Partial
	}
	switch {
	case c.spent.calls == 0:
		return res, err
	case returned == nil:
		returned = withoutContent(c.spent.last)
	case returned.hasFigures() && !c.accountFor(returned): // the middleware has paid for it elsewhere
		c.spent.add(returned)
	case returned.hasFigures() && len(c.made) == 1:
		return res, err
	}

	if err == nil {
		return c.spent.totalOf(returned), nil
	}
	err.Partial = c.spent.totalOf(returned)
	return nil, err
}

// accountFor reports whether a response's figures come from these calls.
func (c *innerCalls) accountFor(res *Response) bool {
	return res.Usage == c.spent.usage || slices.ContainsFunc(c.made, func(call innerCall) bool {
		return call.reply.matches(res) || call.usage == res.Usage
	})
}

// withoutContent stands for a reply that middleware has refused, whose words must not come out with the error.
func withoutContent(res *Response) *Response {
	bare := &Response{Type: res.Type, Object: res.Object, Billing: res.Billing}
	bare.Object.Status = StatusFailed
	if len(res.Messages) > 0 {
		bare.Messages = []Message{{ID: res.Messages[0].ID, Role: res.Messages[0].Role, Content: []Part{}}}
	}
	return bare
}
