package workflow

import (
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
)

// Do sends a request with the runner's client, as a step, and returns the stored response. Its calls count in the run's
// totals and limits, and pass the runner's model hooks. It is sent again after a crash. It can have no Conversation.
//
// An error that is about the request or its reply, such as a refusal, is stored and returned as a [*StepError]. Any
// other, such as an outage or a missing key, is no outcome. The run is then delayed or fails, as an agent's would, and
// sends the request when it goes on. With [Retry], an outage counts among the attempts, and so may be the outcome.
func Do(w *Run, name string, req *agx.Request, opts ...Option) (*agx.Response, error) {
	step := &flow.Step{Kind: flow.KindRequest, Request: copyOf(w, name, req), Keep: encode[*agx.Response]}
	return take(w, name, step, opts, decode[*agx.Response])
}

// Extract is [Do] for a value, as agx.Extract is for agx.Client.Do. It stores only the value.
func Extract[T any](w *Run, name string, req *agx.Request, opts ...Option) (T, error) {
	asked := copyOf(w, name, req)
	asked.Type = agx.TypeJSON
	if len(asked.Schema) == 0 {
		inferred, err := agx.SchemaFor[T]()
		if err != nil {
			w.branch.Fail(name, err)
		}
		asked.Schema = inferred
	}

	keep := func(res *agx.Response) (string, error) {
		var value T
		if err := res.Decode(&value); err != nil {
			return "", err
		}
		return encode(value)
	}
	return take(w, name, &flow.Step{Kind: flow.KindExtract, Request: asked, Keep: keep}, opts, decode[T])
}

func copyOf(w *Run, name string, req *agx.Request) *agx.Request {
	switch {
	case req == nil:
		w.branch.Fail(name, errors.New("its request is nil"))
	case req.Conversation != "":
		w.branch.Fail(name, errors.New("its request is stored with the run, and can continue no conversation"))
	}

	copied := *req
	copied.Files = buffered(req.Files...)
	if req.File != nil {
		copied.File = &buffered(*req.File)[0]
	}
	return &copied
}
