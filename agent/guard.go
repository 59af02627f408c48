package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/secret"
)

// Guard checks a message to or from a team, which it must not change. It may be called from several goroutines at
// once, and again after a crash. [ClientFrom] gives it a client that counts in the run's totals.
//
// An error refuses the message, and its text is the reason, which the user may be shown. A panic or a provider's error
// refuses it too, but is only logged. Some errors say instead that the guard could not tell: [ErrUnknownOutcome],
// a context's, and an *agx.Error that is Retryable or is about a key or a quota. The run then fails, or is delayed if
// it is managed, and the message is checked again when it goes on.
type Guard func(context.Context, Step, agx.Message) error

// verdict is what guards made of a message. It is the zero value if that passed.
type verdict struct {
	refusal string
	// ending is set if they could not tell.
	ending *entry
	// isTeamsLimit marks a refusal because a called team had no budget left for the guard's own call.
	isTeamsLimit bool
}

// check passes a message through guards, until one objects.
func (d *driver) check(ctx context.Context, guards []Guard, about threadID, message agx.Message) verdict {
	ctx = d.withClient(ctx, about, "guard")
	for _, guard := range guards {
		err := guarded(func() error { return guard(ctx, d.stepOf(about), message) })
		if err != nil {
			return verdictOf(ctx, message, err)
		}
	}
	return verdict{}
}

func verdictOf(ctx context.Context, message agx.Message, err error) verdict {
	limit, isAtLimit := errors.AsType[limitError](err)
	if isAtLimit && limit.isTeams {
		return verdict{refusal: limit.stop.Detail, isTeamsLimit: true}
	}
	if isAtLimit {
		return verdict{ending: limit.stop}
	}
	failure, isTyped := errors.AsType[*agx.Error](err)
	notAboutTheMessage := []error{
		ErrUnknownOutcome, context.Canceled, context.DeadlineExceeded,
		agx.KindQuota, agx.KindMissingKey, agx.KindAuthentication, agx.KindStore,
	}
	couldNotTell := slices.ContainsFunc(notAboutTheMessage, func(cause error) bool { return errors.Is(err, cause) })
	if couldNotTell || ctx.Err() != nil || (isTyped && (failure.Retryable || failure.Code == access.Code)) {
		return verdict{ending: failedForNow("a guard could not check a message: " + err.Error())}
	}

	reason := secret.Redact(err.Error())
	_, panicked := errors.AsType[panicError](err)
	if panicked || (isTyped && failure.Provider != "") { // such words are not for the user
		slog.WarnContext(ctx, "agent: a guard failed, and so refuses a message", "error", reason)
		reason = "it could not be checked"
	}
	if message.Role == agx.RoleAssistant {
		return verdict{refusal: "a guard refused the reply: " + reason}
	}
	return verdict{refusal: "a guard refused the message: " + reason}
}

// mailGuardWork checks a message in the inbox.
func (d *driver) mailGuardWork(m *mail) work {
	id := m.id
	refused := func(why string) *entry { return &entry{Type: entryMessageRefused, Of: id, Detail: why} }
	return d.inputGuardWork(m.message, &entry{Type: entryMessagePassed, Of: id}, refused)
}

// answerGuardWork checks the user's last answer to a call's question. If that is refused, the call fails.
func (d *driver) answerGuardWork(c *toolCall) work {
	planned := *c
	refused := func(why string) *entry {
		result := errorResult("The call was not finished. The user was asked a question, and %s", why)
		return planned.finishedWith(planned.answerWith(result))
	}
	answer := agx.User(c.answers[len(c.answers)-1].Text)
	return d.inputGuardWork(answer, c.newEntry(entryMessagePassed), refused)
}

// inputGuardWork passes a message of the user's through the input guards, and reports the entry for their verdict.
func (d *driver) inputGuardWork(message agx.Message, passed *entry, refused func(why string) *entry) work {
	lead := d.state.lead().id()
	return func() report {
		v := d.check(d.modelCtx, d.team.InputGuards, lead, message)
		switch {
		case v.ending != nil:
			return report{ending: unlessCutOff(d.modelCtx, v.ending)}
		case v.refusal != "":
			return report{fact: refused(v.refusal)}
		}
		return report{fact: passed}
	}
}

// toUser returns a reply as the user would get it: without reasoning and tool calls, but with what a supervisor says as
// it routes.
func toUser(reply agx.Message, supervises bool) agx.Message {
	shown := agx.Message{ID: reply.ID, Role: reply.Role, Agent: reply.Agent}
	for _, part := range reply.Content {
		switch {
		case access.IsSaid(part):
			shown.Content = append(shown.Content, part)
		case supervises && part.Type == agx.PartToolCall && part.Name == routeName:
			if note := jsonx.Value(part.Arguments).Get("message_to_human").Text(); note != "" {
				shown.Content = append(shown.Content, agx.Part{Type: agx.PartText, Text: note})
			}
		}
	}
	return shown
}
