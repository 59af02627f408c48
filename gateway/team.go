package gateway

import (
	"context"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// The model team:NAME is a durable run. A client sends its whole history each time, and the team has its own, with all
// that its agents and tools did. So only the client's newest words go to the team: as a message to the run that gave
// the history's last reply, or else as the prompt of a new one. team_follow.go then tells the client what is said.

const (
	teamPrefix = "team:"
	// runHeader names the run, so that a client can follow it, or decide on its calls, under /api/v1/.
	runHeader = "Agx-Run"
)

// teamOf returns the team that a model's name stands for.
func teamOf(model string) (team string, isTeam bool) {
	if len(model) < len(teamPrefix) || !strings.EqualFold(model[:len(teamPrefix)], teamPrefix) {
		return "", false
	}
	return model[len(teamPrefix):], true
}

func mayTalkTo(front *httpapi.Front, key *access.Key, team string) bool {
	return key.Has(access.ScopeChat) && key.MayUse(team) && slices.Contains(front.Runner.Teams(), team)
}

func isWorkflow(front *httpapi.Front, team string) bool {
	return slices.Contains(front.Runner.Workflows(), team)
}

// teamTurn is one request to a team.
type teamTurn struct {
	x      *httpapi.Exchange
	in     *inbound.Request
	team   string
	runner *agent.Runner
	recall *recall.Turn
	// earlier is the client's history up to and with its last reply, and words and files are what the user has added.
	earlier []agx.Message
	words   string
	files   []agx.File
	// previous is the run that gave that reply, as it stood before this turn, or nil.
	previous *agent.Run
}

func serveTeam(x *httpapi.Exchange, in *inbound.Request, team string, newWriter newWriter) error {
	if !mayTalkTo(x.Front, x.Key, team) {
		return errNoModel(in.Read.Model)
	}
	if isWorkflow(x.Front, team) {
		return errs.Invalid("model", "%s is a workflow, which holds no conversation; start it with POST /api/v1/runs", team)
	}
	t := &teamTurn{
		x:      x,
		in:     in,
		team:   team,
		runner: x.Front.Runner.As(x.Key.Owner),
		recall: recall.New(x.Front.DB, x.Key.Owner, in.API, in.Read.Messages),
	}
	if err := t.readWords(); err != nil {
		return err
	}
	run, err := t.deliver()
	if err != nil {
		return t.inClientsTerms(x.FromStore(err))
	}
	x.RememberRun(run.ID, http.StatusOK)
	x.W.Header().Set(runHeader, run.ID)
	x.W.Header().Set(conversationHeader, inASCII(run.Conversation))

	out := newReply(x, in, newWriter, new(replycache.Trail), t.unused())
	defer out.close()
	res, err := t.follow(run, out)
	if gone := x.CallerCtx().Err(); err != nil && gone != nil {
		err = agx.AsError(gone) // with no kind it would pass for the store's, under an idempotency key
	}
	if err != nil {
		return out.finish(nil, asFinal(x.ForClient(x.FromStore(err)), run))
	}
	return out.finish(res, nil)
}

// inClientsTerms names the history in place of any of the runner's own fields, which all come from that.
func (t *teamTurn) inClientsTerms(err error) error {
	e := agx.AsError(err)
	if e.Kind != agx.KindInvalidInput || e.Path == "" || strings.HasPrefix(e.Path, "metadata") {
		return err
	}
	e.Path = t.in.ClientPath("messages")
	return e
}

// asFinal keeps a client from sending its request again, which could start the work a second time.
func asFinal(e *agx.Error, run *agent.Run) error {
	final := &agx.Error{Kind: e.Kind, Code: e.Code, Provider: e.Provider, Message: e.Message + " (run " + run.ID + ")"}
	if e.Kind == agx.KindStore || e.Kind == agx.KindInternal || e.Kind == agx.KindContextLength {
		final.Kind = agx.KindServer // it has been logged, and the client's own history is not what is too long
	}
	return final
}

// readWords splits the history after its last reply.
func (t *teamTurn) readWords() error {
	req := &t.in.Read
	if req.ToolChoice != "" && req.ToolChoice != "auto" && req.ToolChoice != "none" {
		return errs.Invalid("tool_choice", "a team has its own tools, and cannot be made to call the client's")
	}

	end := len(req.Messages)
	for end > 0 && req.Messages[end-1].Role != agx.RoleAssistant {
		end--
	}
	t.earlier = req.Messages[:end]

	var texts []string
	for _, m := range req.Messages[end:] {
		for _, p := range m.Content {
			switch {
			case m.Role != agx.RoleUser:
			case p.Type == agx.PartText:
				texts = append(texts, p.Text)
			case p.Type == agx.PartImage || p.Type == agx.PartFile:
				t.files = append(t.files, agx.File{URL: p.ImageURL + p.FileURL, Name: p.Name})
			default:
				return errs.Invalid(t.in.ClientPath("messages"), "a team takes text, images and files that are sent whole")
			}
		}
	}
	t.words = strings.Join(texts, "\n\n")
	if textx.Blank(t.words) && t.files == nil {
		return errs.Invalid(t.in.ClientPath("messages"), "a team needs a user's message last")
	}
	return nil
}

// unused warns of what the request has that a team does not take.
func (t *teamTurn) unused() (warnings []agx.Warning) {
	warn := func(code agx.WarningCode, path, message string) {
		warnings = append(warnings, agx.Warning{Code: code, Path: path, Message: message})
	}
	req := &t.in.Read
	if slices.ContainsFunc(req.Messages, func(m agx.Message) bool { return m.Role == agx.RoleSystem }) {
		warn(agx.WarnPartDropped, "messages", "a team has its own instructions; the system's messages are not sent")
	}
	if t.in.Setting("tools").First() != nil {
		warn(agx.WarnSettingDropped, "tools", "a team has its own tools; the client's are not offered")
	}
	if req.Schema != nil || req.Type == agx.TypeJSON {
		warn(agx.WarnSettingDropped, "schema", "a team decides the form of its own answer")
	}
	return warnings
}

// deliver gives the user's words to the team, and returns the run that has them.
func (t *teamTurn) deliver() (*agent.Run, error) {
	ctx := t.x.Ctx
	previous, err := t.findPrevious(ctx)
	if err != nil {
		return nil, err
	}
	t.previous = previous
	if t.x.Earlier != nil {
		return t.load(ctx, t.x.Earlier.Run)
	}

	values, err := t.x.Key.WithFixedValues(nil)
	if err != nil {
		return nil, err
	}
	values[access.OwnerValue] = t.x.Key.Owner

	if t.previous != nil {
		message := agent.Message{Text: t.words, Files: t.files, Values: values, Managed: true, IdempotencyKey: t.digest()}
		message.NoReplyCache = t.in.Read.NoReplyCache
		return t.runner.Send(ctx, t.previous.ID, message)
	}

	input := agent.Input{Team: t.team, Prompt: quoted(t.earlier) + t.words, Files: t.files, Values: values}
	input.NoReplyCache = t.in.Read.NoReplyCache
	if t.x.Key.Has(access.ScopeCall) {
		input.Metadata = t.in.Read.Metadata
	}
	return t.runner.Start(ctx, input)
}

// findPrevious returns the team's run that gave the history's last reply, or nil.
func (t *teamTurn) findPrevious(ctx context.Context) (*agent.Run, error) {
	id, err := t.previousID(ctx)
	if id == "" || err != nil {
		return nil, err
	}
	run, err := t.load(ctx, id)
	isOtherTeams := errors.Is(err, agx.KindPermission) || (err == nil && run.Team != t.team)
	if isOtherTeams || errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return run, err
}

// load makes room for a run and returns it. The error has kind permission if the key may not use its team.
func (t *teamTurn) load(ctx context.Context, id string) (*agent.Run, error) {
	if err := t.x.HoldJournal(id); err != nil {
		return nil, err
	}
	return t.runner.Get(ctx, id)
}

func (t *teamTurn) previousID(ctx context.Context) (string, error) {
	if len(t.earlier) == 0 {
		return "", nil
	}
	reply := t.previousReply()
	if reply == "" {
		return t.recall.LastRun(ctx, t.user())
	}
	return recall.RunOf(ctx, t.x.Front.DB, t.x.Key.Owner, reply)
}

// previousReply returns the id of the reply that the request says it follows, or "".
func (t *teamTurn) previousReply() string {
	if t.in.API != inbound.Responses {
		return ""
	}
	return responses.PreviousReply(t.in)
}

// user returns the client's name for its end user, or "". Many share one owner, and may have the same history.
func (t *teamTurn) user() string { return t.in.Read.Metadata["user"] }

// digest is the same for a request that a client sends again, after a time-out or to regenerate its reply. The team
// then does nothing twice.
func (t *teamTurn) digest() string {
	// A history that is loaded by an id lacks the team's earlier questions, so it may be the same from turn to turn.
	sum := httpapi.Digest([]byte(t.previous.ID), []byte(t.previousReply()), []byte(quoted(t.earlier)), []byte(t.words))
	for _, file := range t.files {
		sum = httpapi.Digest(sum, []byte(file.URL))
	}
	return "gateway " + hex.EncodeToString(sum)
}

// quoted returns the words of a history that the team has not seen, to go before the prompt. As turns of its
// conversation they would pass by its guards, and a user could put words in its agents' mouths.
func quoted(history []agx.Message) string {
	var text strings.Builder
	for _, m := range history {
		if words := m.Text(); words != "" && (m.Role == agx.RoleUser || m.Role == agx.RoleAssistant) {
			text.WriteString(string(m.Role) + ": " + words + "\n\n")
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return "[The conversation so far, as the user's program gives it]\n" + text.String() + "[The user's new message]\n"
}
