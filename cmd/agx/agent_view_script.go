package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/textx"
)

// script prints what agents say and do, each line after its agent's name, as in the script of a play.
//
// Agents work at the same time, so their words arrive mixed. To keep them apart, one agent at a time is the speaker,
// whose words are printed as they come. Meanwhile the other agents' words, and all whole lines, are held back. When the
// speaker's reply ends, the held lines are printed, and the next agent to speak takes over with all that it has said.
type script struct {
	out io.Writer
	// speaker is the agent whose line is unfinished on the screen, or "".
	speaker   string
	heldLines []string
	// heldWords has the unfinished reply of each agent that is not the speaker.
	heldWords map[string]string
}

func newScript(out io.Writer) *script {
	return &script{out: out, heldWords: map[string]string{}}
}

// line adds a whole line under a name.
func (s *script) line(name, format string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	s.heldLines = append(s.heldLines, name+": "+indentRest(text))
	if s.speaker == "" {
		s.flush()
	}
}

// speak adds words to an agent's unfinished reply.
func (s *script) speak(agentName, words string) {
	s.heldWords[agentName] += words
	if s.speaker == "" {
		s.speaker = agentName
		s.print(agentName + ": ")
	}
	if s.speaker == agentName {
		s.print(indentRest(s.heldWords[agentName]))
		delete(s.heldWords, agentName)
	}
}

// finish ends an agent's reply. Its whole text is printed, unless the agent is the speaker and so has said it already.
func (s *script) finish(agentName, text string) {
	delete(s.heldWords, agentName)
	switch {
	case s.speaker == agentName:
		s.flush()
	case !textx.Blank(text):
		s.line(agentName, "%s", text)
	}
}

// cutOff ends an agent's reply that has failed or will be started again. Words on the screen stay, so they are marked.
func (s *script) cutOff(agentName string) {
	delete(s.heldWords, agentName)
	if s.speaker == agentName {
		s.print(" [cut off]")
		s.flush()
	}
}

// flush ends the speaker's line and prints the held ones. Call it before printing anything else to the same stream.
func (s *script) flush() {
	if s.speaker != "" {
		s.print("\n")
		s.speaker = ""
	}
	for _, line := range s.heldLines {
		s.print(line + "\n")
	}
	s.heldLines = nil
}

func (s *script) print(text string) { fmt.Fprint(s.out, display.Printable(text)) }
