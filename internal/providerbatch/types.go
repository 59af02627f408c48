package providerbatch

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
)

// ErrMoved is the cause of a failure when a Group no longer leads to the same place.
var ErrMoved = errors.New("the provider of the batch is no longer configured")

// ErrMaybeSubmitted is a cause of each failure of [Submit] after which the batch may exist. Test for it with
// [errors.Is]. After any other failure, it is certain that there is none.
var ErrMaybeSubmitted = errors.New("the batch may have been submitted")

// ErrSomeDamaged is the cause of a failure of [Results] after which all that can be read has been yielded.
var ErrSomeDamaged = errors.New("some of the results are damaged")

// API names a vendor's batch protocol.
type API string

// The batch protocols.
const (
	OpenAI    = API(adapter.OpenAIBatches)
	Anthropic = API(adapter.AnthropicBatches)
)

// Group holds all that must be equal among the lines of one batch. It is comparable, holds no secret, and is stored as
// its JSON, which is the same for equal groups.
type Group struct {
	// Provider is the provider's name in the client.
	Provider string `json:"provider"`
	// Address is where that provider was, as in agx.Dialect.
	Address string `json:"address"`
	// API is the batch protocol.
	API API `json:"api"`
	// Endpoint is the path of the live call that each line stands for, as in "/v1/responses".
	Endpoint string `json:"endpoint"`
	// Model is the name that is sent, with no prefix.
	Model string `json:"model"`
	// Headers holds those that the lines need beyond the provider's own, such as betas, encoded as a URL's query is.
	Headers string `json:"headers,omitzero"`
}

// Limits bounds one batch. A batch may reach each limit.
type Limits struct {
	// Requests bounds the number of lines.
	Requests int
	// Bytes bounds the sum of their Prepared.Size.
	Bytes int
	// Inputs bounds the sum of their Prepared.Inputs.
	Inputs int
}

// Limits returns the most that one batch of the group may hold. That is nothing if its API is unknown.
func (g Group) Limits() Limits {
	v, known := vendors[g.API]
	if !known {
		return Limits{}
	}
	return v.limits()
}

// Prepared is a request that is ready for a batch. By itself it is always within its group's limits.
type Prepared struct {
	// Group says with which other lines it can be sent.
	Group Group
	// Line is for [Submit]. It is one JSON object with no line break, and has no key in it.
	Line []byte
	// Size is the number of bytes that it adds to a batch, with its separator.
	Size int
	// Inputs counts an embedding's texts. It is 0 for any other request.
	Inputs int
	// Warnings lists what was changed or ignored. The response from [Complete] has them too.
	Warnings []agx.Warning
	// MaxCost is a high estimate at the batch price, for a reply that takes all the tokens that it may. It is nil if
	// the model has no price, or if nothing bounds the cost, as with a hosted tool.
	MaxCost *agx.USD
}

// Status says how far a batch is.
type Status string

// The statuses. One that AGX does not know is StatusRunning.
const (
	StatusRunning    Status = "running"    // it is being checked, worked on or written out
	StatusCancelling Status = "cancelling" // it has been told to stop
	StatusCompleted  Status = "completed"  // it ran to its end, though lines may have failed
	StatusFailed     Status = "failed"     // it was refused as a whole
	StatusExpired    Status = "expired"    // its time ran out, and some lines may have been answered
	StatusCancelled  Status = "cancelled"  // it was stopped, and some lines may have been answered
)

// Final reports whether a batch will change no more, so that its results can be read.
func (s Status) Final() bool { return s != StatusRunning && s != StatusCancelling }

// Batch is what a provider says of a batch.
type Batch struct {
	// ID is the provider's.
	ID string
	// Tag is the one that it was submitted with. It is empty at Anthropic, which keeps none.
	Tag string
	// Status says how far it is.
	Status Status
	// Counts is for showing progress. Only [Results] says what came of each line.
	Counts Counts
	// CreatedAt is by the provider's clock.
	CreatedAt time.Time
	// Failure says why the batch was refused. It is set exactly when Status is StatusFailed.
	Failure *agx.Error
}

// Counts counts a batch's lines. OpenAI gives zeros while it checks them, and Anthropic only Total until the end.
type Counts struct {
	// Total counts them all.
	Total int
	// Succeeded counts those with a reply.
	Succeeded int
	// Failed counts those that errored, expired or were cancelled.
	Failed int
}

// Outcome says what came of a line.
type Outcome string

// The outcomes. Only the first is paid for.
const (
	Succeeded Outcome = "succeeded" // the model replied, though [Complete] may yet find fault with the reply
	Errored   Outcome = "errored"   // the provider refused the request, or failed
	Expired   Outcome = "expired"   // the batch's time ran out first
	Cancelled Outcome = "cancelled" // the batch was cancelled first
)

// Result is what came of one line, as the provider gave it. It can be stored as its JSON.
type Result struct {
	// ID is the one that was given to [Prepare].
	ID string `json:"id"`
	// Outcome says whether there is a reply.
	Outcome Outcome `json:"outcome"`
	// Status is the HTTP status that a live call would have had, or 0 if the provider gave none.
	Status int `json:"status,omitzero"`
	// RequestID is the provider's id for the call, if it gave one.
	RequestID string `json:"request_id,omitzero"`
	// Body is the reply, or else the error with any key masked. It may be empty.
	Body json.RawMessage `json:"body,omitzero"`
}
