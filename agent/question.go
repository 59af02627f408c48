package agent

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/textx"
)

// errAwaitsAnswer is what Ask returns until the user has answered.
var errAwaitsAnswer = errors.New("the question waits for the user's answer")

// Ask puts a question to the run's user, from a tool, with the context that the tool was given.
//
// The first time it fails, and the tool must return that error. The call then waits with WaitAnswer, for as long as it
// takes and with no process held. Once [Runner.Send] or [Runner.Decide] has given the answer, the tool is run again
// from its start, and Ask returns the answer to the same words. So ask before doing what must not be done twice.
// A tool may ask several questions, one after another.
func Ask(ctx context.Context, question string) (answer string, err error) {
	q, inTool := ctx.Value(questionsKey{}).(*questions)
	switch {
	case !inTool:
		return "", errors.New("only a running tool can ask the user")
	case textx.Blank(question):
		return "", errors.New("the question is empty")
	}
	return q.ask(asStored(secret.Redact(question)))
}

// answer is a question of a tool's, with what the user said. Its JSON is what a command is given.
type answer struct {
	Question string `json:"question"`
	Text     string `json:"answer"`
}

type questionsKey struct{}

// questions is what one attempt at a call has been told, and what it has yet to be.
type questions struct {
	mu sync.Mutex
	// unused holds the answers that the attempt has not asked for again.
	unused []answer
	// open is its first question that has no answer.
	open string
}

func (q *questions) ask(question string) (string, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.unused, func(a answer) bool { return a.Question == question })
	if i >= 0 {
		text := q.unused[i].Text
		q.unused = slices.Delete(q.unused, i, i+1)
		return text, nil
	}
	if q.open == "" {
		q.open = question
	}
	return "", errAwaitsAnswer
}

func (q *questions) unanswered() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.open
}

// takeAnswers returns all that a tool's call has been told, which Ask then no longer gives.
func takeAnswers(ctx context.Context) []answer {
	answers := []answer{}
	if q, inTool := ctx.Value(questionsKey{}).(*questions); inTool {
		q.mu.Lock()
		defer q.mu.Unlock()
		answers = append(answers, q.unused...)
		q.unused = nil
	}
	return answers
}
