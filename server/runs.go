package server

import (
	"cmp"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// startRun queues a run for the workers.
func (s *Server) startRun(x *httpapi.Exchange) error {
	in, err := readRunInput(x)
	if err != nil {
		return err
	}
	if in.IdempotencyKey == "" {
		return queueRun(x, in)
	}
	// The runner knows the key too, for as long as the run exists. The claim covers the time after it is deleted.
	return x.Once(in.IdempotencyKey, digestOfStart(in), func() error { return queueRun(x, in) })
}

// digestOfStart goes by what a run would start from, however the request spells that.
func digestOfStart(in agent.Input) []byte {
	files := in.Files
	in.Files = nil
	rest, _ := jsonx.Marshal(in) // strings always encode

	sum := httpapi.Digest(rest)
	for _, file := range files {
		part, _ := file.Part() // the runner reports a bad file
		encoded, _ := part.MarshalJSON()
		sum = httpapi.Digest(sum, encoded)
	}
	return sum
}

func queueRun(x *httpapi.Exchange, in agent.Input) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	// An admin may continue any owner's conversation, which stays that owner's. But a new one is always the caller's.
	runner := x.Runner()
	if in.Conversation == "" {
		runner = runner.As(x.Key.Owner)
	}
	// A back end's user may write to this run, and its tools must then act for that user.
	if in.Conversation != "" && !x.IsAdmin() {
		owner, err := ownerOf(x, func(tx *storage.Tx) (string, error) {
			c, err := tx.Conversation(x.Scope(), in.Conversation)
			if err != nil {
				return "", err
			}
			return c.Owner, nil
		})
		if err != nil {
			return err
		}
		in.Values[access.OwnerValue] = owner
	}
	run, err := runner.Start(x.Ctx, in)
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusAccepted, run)
}

func readRunInput(x *httpapi.Exchange) (agent.Input, error) {
	var in agent.Input
	if err := decodeWithFiles(x, &in, &in.Files); err != nil {
		return agent.Input{}, err
	}
	if len(in.Metadata) > 0 && !x.Key.Has(access.ScopeCall) {
		return agent.Input{}, httpapi.Forbidden("setting metadata needs the scope call")
	}
	values, err := valuesFor(x, in.Values, x.Key.Owner)
	if err != nil {
		return agent.Input{}, err
	}
	in.Values = values

	in.IdempotencyKey = cmp.Or(x.IdempotencyKey(), in.IdempotencyKey)
	if teams := teamsOf(x); in.Team == "" && len(teams) == 1 {
		in.Team = teams[0]
	}
	return in, nil
}

// decodeWithFiles reads a body for a run, and adds its uploads to the list of files in it.
func decodeWithFiles[T any](x *httpapi.Exchange, into *T, files *[]agx.File) error {
	text, uploads, err := x.ReadJSONAndUploads()
	if err != nil {
		return err
	}
	if err := decodeJSON(text, into); err != nil {
		return err
	}
	if err := refusePaths(*files...); err != nil {
		return err
	}
	for _, upload := range uploads {
		if upload.Name == httpapi.FieldMask {
			return errs.Invalid(httpapi.FieldMask, "a run takes no mask")
		}
		*files = append(*files, upload.File())
	}
	return nil
}

// valuesFor returns the values that the caller gave, with an owner and those that are fixed for it. Tools trust them,
// and an end user could otherwise give one that the program forgot to fix.
func valuesFor(x *httpapi.Exchange, given map[string]string, owner string) (map[string]string, error) {
	if len(given) > 0 && !x.Key.Has(access.ScopeCall) {
		return nil, httpapi.Forbidden("setting values needs the scope call")
	}
	values, err := x.Key.WithFixedValues(given)
	if err != nil {
		return nil, err
	}
	values[access.OwnerValue] = owner
	return values, nil
}

// sendToRun gives a message to a run, or starts its conversation's next one.
func (s *Server) sendToRun(x *httpapi.Exchange) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	var m agent.Message
	if err := decodeWithFiles(x, &m, &m.Files); err != nil {
		return err
	}
	owner, err := ownerOf(x, func(tx *storage.Tx) (string, error) {
		run, err := tx.Run(x.Scope(), pathID(x))
		if err != nil {
			return "", err
		}
		return run.Owner, nil
	})
	if err != nil {
		return err
	}
	// The last run's values may be those of a key with more rights. They stay only for an operator, and for a caller who
	// could give any.
	mayKeepValues := owner != x.Key.Owner || (x.Key.Has(access.ScopeCall) && len(x.Key.Values) == 0)
	if len(m.Values) > 0 || !mayKeepValues {
		values, err := valuesFor(x, m.Values, owner)
		if err != nil {
			return err
		}
		m.Values = values
	}
	m.Managed = true
	m.IdempotencyKey = cmp.Or(x.IdempotencyKey(), m.IdempotencyKey)

	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	run, err := x.Runner().Send(x.Ctx, pathID(x), m)
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusAccepted, run)
}

// ownerOf reads whose run or conversation a request is about. Only an admin and a back end reach another's.
func ownerOf(x *httpapi.Exchange, read func(*storage.Tx) (string, error)) (owner string, err error) {
	if !x.Key.Has(access.ScopeMint) {
		return x.Key.Owner, nil
	}
	err = x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) error {
		owner, err = read(tx)
		return err
	})
	if err != nil {
		return "", x.FromStore(err)
	}
	return owner, nil
}

func (s *Server) listRuns(x *httpapi.Exchange) error {
	q := queryOf(x)
	filter := agent.Filter{
		Search: q.text("q"),
		Status: agent.Status(q.text("status")),
		Team:   q.text("team"),
		Owner:  q.exact("owner"),
		Since:  q.time("since"),
		Until:  q.time("until"),
		Limit:  q.count("limit"),
		Before: q.text("before"),
	}
	if q.err != nil {
		return q.err
	}

	if isEndUser(x) && filter.Search != "" {
		return errEndUserSearch
	}

	runs, err := x.Runner().List(x.Ctx, filter)
	if err != nil {
		return x.FromStore(err)
	}
	for _, run := range runs {
		hideInRun(x, run)
	}
	return httpapi.ReplyList(x, "runs", runs)
}

func (s *Server) readRun(x *httpapi.Exchange) error {
	withLinks, err := wantsLinks(x)
	if err != nil {
		return err
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	run, err := x.Runner().Get(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}
	if withLinks {
		for _, message := range run.Messages {
			linkParts(message.Content, noPlace)
		}
	}
	return replyRun(x, http.StatusOK, run)
}

func (s *Server) cancelRun(x *httpapi.Exchange) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	run, err := x.Runner().Cancel(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusOK, run)
}

var errOverridesTeam = httpapi.Forbidden("only an admin's key can change limits or force a run")

// resumeRun hands a run that stopped, failed or was interrupted back to the workers.
func (s *Server) resumeRun(x *httpapi.Exchange) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	var body struct {
		Limits agent.Limits `json:"limits"`
		Force  bool         `json:"force"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	overridesTeam := body.Force || body.Limits != agent.Limits{}
	if overridesTeam && !x.IsAdmin() {
		return errOverridesTeam
	}

	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	run, err := x.Runner().Requeue(x.Ctx, pathID(x), agent.ResumeOptions{Limits: body.Limits, Force: body.Force})
	if err != nil {
		return x.FromStore(err)
	}
	// Requeue returns such a run as it is, which a client might take for success.
	if run.Status == agent.StatusCompleted || run.Status == agent.StatusCancelled {
		return &agx.Error{Kind: httpapi.KindConflict, Message: "a " + string(run.Status) + " run cannot go on"}
	}
	return replyRun(x, http.StatusOK, run)
}

// replyRun sends a run. A repeat of the request gets the same status, and the run as it stands then. So a route
// that changes something and ends here must first hand a repeat to repeatRun.
func replyRun(x *httpapi.Exchange, status int, run *agent.Run) error {
	x.RememberRun(run.ID, status)
	hideInRun(x, run)
	return httpapi.ReplyJSON(x, status, run)
}

// repeatRun answers a repeat of a request whose reply was a run.
func repeatRun(x *httpapi.Exchange) error {
	if err := x.HoldJournal(x.Earlier.Run); err != nil {
		return err
	}
	run, err := x.Runner().Get(x.Ctx, x.Earlier.Run)
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, x.Earlier.Status, run)
}
