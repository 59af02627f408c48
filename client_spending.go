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
	// unreported says that some call gave no usage.
	unreported bool
	last       *Response
}

// addFailure counts a call that failed, if the model had begun to work.
func (s *spending) addFailure(err *Error) {
	partial := err.Partial
	if partial == nil {
		return
	}
	hasContent := slices.ContainsFunc(partial.Messages, func(m Message) bool { return len(m.Content) > 0 })
	if hasContent || partial.hasUsage() || partial.Cost != nil {
		s.add(partial)
	}
}

func (s *spending) add(res *Response) {
	s.calls++
	s.last = res
	s.usage = s.usage.Add(res.Usage)
	if !res.hasUsage() {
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
	if s.calls == 0 || (s.calls == 1 && res == s.last) {
		return res
	}
	total := *res
	total.Usage = s.usage
	total.Cost = nil
	if !s.unpriced {
		total.Cost = &Cost{USD: s.usd}
	}
	if s.unpriced && s.unreported && !total.Warned(WarnUsageMissing) {
		total.Warnings = append(slices.Clip(total.Warnings), Warning{
			Code:    WarnUsageMissing,
			Message: "an earlier call reported no usage, so the whole cost is unknown",
		})
	}
	return &total
}

// repeatedCall adds up the calls that one Middleware.Call makes through next. Those
// outside it, such as a recorder or a spending cap, see a single call, which must carry all that was paid.
type repeatedCall struct {
	mu    sync.Mutex
	calls int
	spent spending
}

// add leaves out a call with no usage, as the loser of a hedge often is, so that the cost of the others stays known.
func (r *repeatedCall) add(res *Response, err *Error) {
	if err != nil {
		res = err.Partial
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	if res != nil && res.hasUsage() {
		r.spent.add(res)
	}
}

// chargeTo puts the totals on what the middleware returned, if it called next more than once.
func (r *repeatedCall) chargeTo(res *Response, err *Error) (*Response, *Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.calls < 2:
		return res, err
	case err != nil:
		err.Partial = r.spent.totalOf(err.Partial)
		return nil, err
	}
	return r.spent.totalOf(res), nil
}
