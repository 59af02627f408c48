package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// In a chat's trial a customer also writes, interrupts and repeats themselves, to a team that has guards, a hand-off,
// a team as a tool, a question and a payment that waits.

// entriesInChat is the length of its first run's journal if nothing goes wrong.
const entriesInChat = 50

var chat = story{team: chatTeam, turn: chatTurn}

func chatTeam(tr *trial, w *trialWorker) *agent.Team {
	consult := consulting(1)
	consult.Repeatable = true
	confirm := confirming("Sure?")
	confirm.Repeatable = true
	audit := teamTool("audit", tr.tool(w, "look"))
	audit.Team.Limits.Steps = 1

	team := desk(nil, tools(consult, audit, confirm))
	team.Agents[0].ForRun = func(context.Context, agent.Step) (agent.Choice, error) {
		return agent.Choice{Tools: tools(tr.tool(w, "pay"))}, nil
	}
	team.InputGuards = []agent.Guard{noPoison}
	team.Limits.Steps = 1000
	return team
}

// chatTurn has billing call each of its tools once, and then say which messages it has seen.
func chatTurn(req *agx.Request) agx.Message {
	offered := offeredNames(*req)
	switch {
	case len(offered) == 0:
		return agx.Assistant("Fine.")
	case len(offered) == 1: // front, or the auditor
		return callOf(offered[0], "{}")
	}
	if called := len(resultParts(req.Messages)); called < len(offered)-1 {
		return callOf(offered[called+1], `{"task":"Look."}`)
	}
	return agx.Assistant(fmt.Sprint("I have seen ", strings.Count(lines(req.Messages), "message #")))
}

type chatTrial struct {
	*trial
	first string
	// sent holds the messages that were accepted.
	sent []agent.Message
}

func newChatTrial(t *testing.T, random *rand.Rand) *chatTrial {
	tr := &chatTrial{trial: newTrial(t, random, chat)}
	tr.first = tr.id
	tr.write("poison", false)

	// The customer writes once while each call waits, before that is settled.
	hasWritten := map[string]bool{}
	tr.whenWaiting = func(run *agent.Run) {
		waiting := run.Waiting[0]
		switch {
		case waiting.WaitsFor == agent.WaitAnswer:
			tr.send(agent.Decision{Call: waiting.Call, Action: agent.Answer})
		case hasWritten[waiting.Call]:
			tr.send(agent.Decision{Call: waiting.Call, Action: agent.Approve})
		default:
			hasWritten[waiting.Call] = true
			tr.write("", false)
		}
	}
	return tr
}

// write sends a new message to the first run, as a client would that had not noticed any later one.
func (tr *chatTrial) write(words string, interrupts bool) {
	key := fmt.Sprintf("message #%d.", len(tr.sent))
	m := agent.Message{Text: key + words, Interrupt: interrupts, IdempotencyKey: key}
	run, err := tr.Send(tr.t.Context(), tr.first, m)
	if errors.Is(err, store.ErrConflict) { // a tool of a cancelled run may still be running
		return
	}
	check.NoError(tr.t, err)
	tr.sent = append(tr.sent, m)
	if run.ID != tr.id {
		tr.id = run.ID
		tr.decisions = nil
	}
}

func (tr *chatTrial) play(crashAt int) {
	wake := tr.driveUntil(crashAt)
	successors := []*trialWorker{tr.newWorker("Help."), tr.newWorker("Help promptly.")}
	for turns := 0; turns < 10 || tr.get(tr.id).Status != agent.StatusCompleted; turns++ {
		status := tr.get(tr.id).Status
		switch turn := tr.random.IntN(40); {
		case status == agent.StatusStopped || status == agent.StatusFailed || turns > 5000:
			tr.t.Fatalf("the run is %s: %s", status, joinNames(tr.journal(tr.id)))
		case turn == 0 && status != agent.StatusCompleted:
			_, _ = tr.Cancel(tr.t.Context(), tr.id)
		case turn < 4:
			wake()
		case turn < 10:
			tr.write([]string{"", "", "poison"}[turn%3], turn < 7)
		case turn < 14:
			check.NoError(tr.t, errorOf(tr.Send(tr.t.Context(), tr.first, tr.sent[tr.random.IntN(len(tr.sent))])))
		case turn < 22:
			tr.decideOne()
		default:
			tr.workAs(successors[turn%2])
		}
	}
	wake()
	tr.checkMessages()
}

// workAs also lets a refused message stop the run that it began, and then writes again.
func (tr *chatTrial) workAs(w *trialWorker) {
	run, err := w.work(tr.id)
	if run == nil || !run.Status.Ended() {
		tr.wantOrdinary(run, err)
	} else if run.Reason == agent.ReasonGuard {
		tr.write("", false)
	}
}

func (tr *chatTrial) checkMessages() {
	t := tr.t
	last := tr.get(tr.id)
	conversation := tr.conversation(last)

	var events []agent.Event
	for _, id := range conversation.Runs {
		events = append(events, tr.journal(id)...)
	}
	answers := ""
	handedOff := false
	for _, ev := range events {
		if ev.Action == agent.Answer {
			answers += ev.Detail
		}
		if handedOff && ev.Name == agent.ModelReplied && ev.Agent == "front" {
			t.Errorf("front had the user again: %s", joinNames(events))
		}
		handedOff = handedOff || ev.Name == agent.AgentHandedOff
	}
	check.Equal(t, "who has the user", last.Agent, "billing")

	// Each message was refused, answered a question, or stands once in the conversation, in its order.
	var want, got []string
	for _, m := range tr.sent {
		if !strings.Contains(m.Text, "poison") && !strings.Contains(answers, m.Text) {
			want = append(want, m.Text)
		}
	}
	for _, m := range conversation.Messages[1:] {
		if m.Role == agx.RoleUser {
			got = append(got, m.Text())
		}
	}
	check.Equal(t, "the user's messages", got, want)
	inResults := strings.Count(lines(slices.DeleteFunc(conversation.Messages, func(m agx.Message) bool { return m.Role != agx.RoleTool })), "message #")
	check.Equal(t, "the last answer", last.Answer, fmt.Sprint("I have seen ", len(want)+inResults))
}
