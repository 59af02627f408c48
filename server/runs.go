package server

import (
	"cmp"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// ownerValue names the value of a run that holds its caller's owner. It is the one value that a tool can trust, since
// the server overwrites whatever the caller gave.
const ownerValue = "agx_owner"

// startRun queues a run for the workers.
func (s *Server) startRun(h *httpRequest) error {
	in, err := h.readRunInput()
	if err != nil {
		return err
	}
	if in.IdempotencyKey == "" {
		return h.start(in)
	}
	// The runner knows the key too, for as long as the run exists. The claim covers the time after it is deleted.
	return h.once(in.IdempotencyKey, digestOfStart(in), func() error { return h.start(in) })
}

// digestOfStart goes by what a run would start from, however the request spells that.
func digestOfStart(in agent.Input) []byte {
	files := in.Files
	in.Files = nil
	rest, _ := jsonx.Marshal(in) // strings always encode

	sum := digest(rest)
	for _, file := range files {
		part, _ := file.Part() // the runner reports a bad file
		encoded, _ := part.MarshalJSON()
		sum = digest(sum, encoded)
	}
	return sum
}

func (h *httpRequest) start(in agent.Input) error {
	// An admin may continue any owner's conversation, which stays that owner's. But a new one is always the caller's.
	runner := h.runner()
	if in.Conversation == "" {
		runner = runner.As(h.key.Owner)
	}
	// A back end's user may write to this run, and its tools must then act for that user.
	if in.Conversation != "" && !h.isAdmin() {
		owner, err := h.ownerOf(func(tx *storage.Tx) (string, error) {
			c, err := tx.Conversation(h.scope(), in.Conversation)
			if err != nil {
				return "", err
			}
			return c.Owner, nil
		})
		if err != nil {
			return err
		}
		in.Values[ownerValue] = owner
	}
	run, err := runner.Start(h.ctx, in)
	if err != nil {
		return h.fromStore(err)
	}
	return h.replyRun(http.StatusAccepted, run)
}

func (h *httpRequest) readRunInput() (agent.Input, error) {
	var in agent.Input
	if err := decodeWithFiles(h, &in, &in.Files); err != nil {
		return agent.Input{}, err
	}
	if len(in.Metadata) > 0 && !h.key.Has(access.ScopeCall) {
		return agent.Input{}, forbidden("setting metadata needs the scope call")
	}
	values, err := h.valuesFor(in.Values, h.key.Owner)
	if err != nil {
		return agent.Input{}, err
	}
	in.Values = values

	in.IdempotencyKey = cmp.Or(h.idempotencyKey(), in.IdempotencyKey)
	if teams := h.teams(); in.Team == "" && len(teams) == 1 {
		in.Team = teams[0]
	}
	return in, nil
}

// decodeWithFiles reads a body for a run, and adds its uploads to the list of files in it.
func decodeWithFiles[T any](h *httpRequest, into *T, files *[]agx.File) error {
	text, uploads, err := h.readJSONAndUploads()
	if err != nil {
		return err
	}
	if err := decodeJSON(text, into); err != nil {
		return err
	}
	if err := refusePaths(*files...); err != nil {
		return err
	}
	for _, u := range uploads {
		if u.field == fieldMask {
			return errs.Invalid(fieldMask, "a run takes no mask")
		}
		*files = append(*files, u.file)
	}
	return nil
}

// valuesFor returns the values that the caller gave, with an owner and those that are fixed for it. Tools trust them,
// and an end user could otherwise give one that the program forgot to fix.
func (h *httpRequest) valuesFor(given map[string]string, owner string) (map[string]string, error) {
	if len(given) > 0 && !h.key.Has(access.ScopeCall) {
		return nil, forbidden("setting values needs the scope call")
	}
	values, err := h.key.WithFixedValues(given)
	if err != nil {
		return nil, err
	}
	values[ownerValue] = owner
	return values, nil
}

// sendToRun gives a message to a run, or starts its conversation's next one.
func (s *Server) sendToRun(h *httpRequest) error {
	var m agent.Message
	if err := decodeWithFiles(h, &m, &m.Files); err != nil {
		return err
	}
	owner, err := h.ownerOf(func(tx *storage.Tx) (string, error) {
		run, err := tx.Run(h.scope(), h.id())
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
	mayKeepValues := owner != h.key.Owner || (h.key.Has(access.ScopeCall) && len(h.key.Values) == 0)
	if len(m.Values) > 0 || !mayKeepValues {
		values, err := h.valuesFor(m.Values, owner)
		if err != nil {
			return err
		}
		m.Values = values
	}
	m.Managed = true
	m.IdempotencyKey = cmp.Or(h.idempotencyKey(), m.IdempotencyKey)

	if err := h.holdJournal(h.id()); err != nil {
		return err
	}
	run, err := h.runner().Send(h.ctx, h.id(), m)
	if err != nil {
		return h.fromStore(err)
	}
	return h.replyRun(http.StatusAccepted, run)
}

// ownerOf reads whose run or conversation a request is about. Only an admin and a back end reach another's.
func (h *httpRequest) ownerOf(read func(*storage.Tx) (string, error)) (owner string, err error) {
	if !h.key.Has(access.ScopeMint) {
		return h.key.Owner, nil
	}
	err = h.server.db.Read(h.ctx, func(tx *storage.Tx) error {
		owner, err = read(tx)
		return err
	})
	if err != nil {
		return "", h.fromStore(err)
	}
	return owner, nil
}

func (s *Server) listRuns(h *httpRequest) error {
	q := h.query()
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

	if h.isEndUser() && filter.Search != "" {
		return errEndUserSearch
	}

	runs, err := h.runner().List(h.ctx, filter)
	if err != nil {
		return h.fromStore(err)
	}
	for _, run := range runs {
		h.hideInRun(run)
	}
	return replyList(h, "runs", runs)
}

func (s *Server) readRun(h *httpRequest) error {
	withLinks, err := h.wantsLinks()
	if err != nil {
		return err
	}
	if err := h.holdJournal(h.id()); err != nil {
		return err
	}
	run, err := h.runner().Get(h.ctx, h.id())
	if err != nil {
		return h.fromStore(err)
	}
	if withLinks {
		for _, message := range run.Messages {
			linkParts(message.Content, noPlace)
		}
	}
	return h.replyRun(http.StatusOK, run)
}

func (s *Server) cancelRun(h *httpRequest) error {
	if err := h.holdJournal(h.id()); err != nil {
		return err
	}
	run, err := h.runner().Cancel(h.ctx, h.id())
	if err != nil {
		return h.fromStore(err)
	}
	return h.replyRun(http.StatusOK, run)
}

var errOverridesTeam = forbidden("only an admin's key can change limits or force a run")

// resumeRun hands a run that stopped, failed or was interrupted back to the workers.
func (s *Server) resumeRun(h *httpRequest) error {
	var body struct {
		Limits agent.Limits `json:"limits"`
		Force  bool         `json:"force"`
	}
	if err := decodeBody(h, &body); err != nil {
		return err
	}
	overridesTeam := body.Force || body.Limits != agent.Limits{}
	if overridesTeam && !h.isAdmin() {
		return errOverridesTeam
	}

	if err := h.holdJournal(h.id()); err != nil {
		return err
	}
	run, err := h.runner().Requeue(h.ctx, h.id(), agent.ResumeOptions{Limits: body.Limits, Force: body.Force})
	if err != nil {
		return h.fromStore(err)
	}
	// Requeue returns such a run as it is, which a client might take for success.
	if run.Status == agent.StatusCompleted || run.Status == agent.StatusCancelled {
		return &agx.Error{Kind: kindConflict, Message: "a " + string(run.Status) + " run cannot go on"}
	}
	return h.replyRun(http.StatusOK, run)
}

// replyRun sends a run. A repeat of the request gets the same status, and the run as it stands then.
func (h *httpRequest) replyRun(status int, run *agent.Run) error {
	h.claim.finish(outcome{Status: status, Run: run.ID})
	h.hideInRun(run)
	return replyJSON(h, status, run)
}
