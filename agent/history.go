package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
)

// fullHistory returns a copy of all that an agent is shown, before any summary. A lead sees the whole conversation.
// An agent under a supervisor sees only its own thread, from the conversation's earlier runs too.
func (d *driver) fullHistory(m *member, t *thread) []agx.Message {
	var before, ownBefore []agx.Message
	if t.crew == d.state.own {
		before = d.history
		ownBefore = d.earlierThreads[t.agent]
	}
	if t != t.crew.lead {
		return slices.Concat(ownBefore, t.withBriefings(before, m.team))
	}

	history := m.team.withoutRecordings(slices.Concat(before, t.messages))
	if m.team.handsOff() {
		return asSeenBy(history, m)
	}
	return history
}

// withBriefings returns the messages of an agent under a supervisor. Each task begins with what the user has written in
// this run since the last, and with the attachments that the agent has yet to see. Before is the conversation before
// the run.
func (t *thread) withBriefings(before []agx.Message, team *Team) []agx.Message {
	messages := slices.Clone(t.messages)
	unseen := before[min(max(t.briefed, 0), len(before)):]
	told := 0
	for _, task := range t.tasks {
		news := slices.Clone(unseen)
		for _, i := range t.crew.said[told:task.said] {
			news = append(news, t.crew.lead.messages[i])
		}
		briefing := brief(team.withoutRecordings(news), len(unseen))
		messages[task.at].Content = append(briefing, messages[task.at].Content...)
		unseen = nil
		told = task.said
	}
	return messages
}

// brief returns every attachment that the user has sent, and the user's words from a position on.
func brief(history []agx.Message, wordsFrom int) []agx.Part {
	var parts []agx.Part
	var words []string
	for i, m := range history {
		if m.Role != agx.RoleUser {
			continue
		}
		for _, p := range m.Content {
			switch {
			case p.Type == agx.PartImage || p.Type == agx.PartFile:
				parts = append(parts, p)
			case i >= wordsFrom && p.Text != "":
				words = append(words, p.Text)
			}
		}
	}
	if words != nil {
		parts = append(parts, agx.Part{Type: agx.PartText, Text: "The user wrote:\n" + strings.Join(words, "\n")})
	}
	return parts
}

// forSending is the last change to a history, which it makes in place. It drops the messages that only held a place,
// and gives a late result the user's role, since a provider takes a tool's only straight after its call.
func forSending(history []agx.Message) []agx.Message {
	history = slices.DeleteFunc(history, func(m agx.Message) bool { return m.Role == "" })
	for i, m := range history {
		if !isLateResult(m) {
			continue
		}
		history[i] = agx.Message{Role: agx.RoleUser}
		for _, result := range m.Content {
			history[i].Content = append(history[i].Content, agx.Part{Type: agx.PartText, Text: result.Output})
			history[i].Content = append(history[i].Content, result.Content...)
		}
	}
	return history
}

func isAudio(p agx.Part) bool {
	if p.Type != agx.PartFile || !media.IsDataURL(p.FileURL) {
		return false
	}
	mediaType, _ := media.Split(p.FileURL)
	return media.MayBeAudio(mediaType)
}

// withoutRecordings changes the messages if the team has a transcriber. Its agents get the words in a later message.
func (t *Team) withoutRecordings(messages []agx.Message) []agx.Message {
	if t.Transcriber == "" {
		return messages
	}
	for i := range messages {
		messages[i].Content = withoutAudio(messages[i].Content)
	}
	return messages
}

func withoutAudio(parts []agx.Part) []agx.Part {
	if !slices.ContainsFunc(parts, isAudio) {
		return parts
	}
	parts = slices.Clone(parts)
	for i, p := range parts {
		if isAudio(p) {
			parts[i] = agx.Part{Type: agx.PartText, Text: "[A recording is attached; its transcript follows.]"}
		}
	}
	return parts
}

// nextAudio returns the first recording that needs a transcript before a thread's turn, or nil.
func (d *driver) nextAudio(t *thread) *agx.File {
	recordings := d.state.recordings
	if d.team.Transcriber == "" || t != d.state.lead() || len(recordings) == 0 {
		return nil
	}
	return &agx.File{Base64: recordings[0].FileURL, Name: recordings[0].Name}
}
