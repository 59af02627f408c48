package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
)

// fullHistory returns a copy of all that an agent is shown, before any summary. The lead sees the whole conversation.
// An agent under a supervisor sees only its own thread, with a briefing of the user's side before its first task.
func (d *driver) fullHistory(t *thread) []agx.Message {
	conversation := slices.Concat(d.history, d.state.lead().messages)
	if d.team.Transcriber != "" {
		for i := range conversation {
			conversation[i].Content = withoutAudio(conversation[i].Content)
		}
	}
	if t == d.state.lead() {
		return conversation
	}
	briefing := brief(conversation[:len(d.history)+d.state.fromUser], len(d.history))
	history := slices.Clone(t.messages)
	history[0].Content = append(briefing, history[0].Content...)
	return history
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

func isAudio(p agx.Part) bool {
	if p.Type != agx.PartFile || !media.IsDataURL(p.FileURL) {
		return false
	}
	mediaType, _ := media.Split(p.FileURL)
	return media.MayBeAudio(mediaType)
}

// withoutAudio is for a team with a transcriber, whose agents get a recording's words in a later message.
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

// nextAudio returns the first recording in the prompt that has no transcript yet, or nil.
func (d *driver) nextAudio() *agx.File {
	messages := d.state.lead().messages
	hasReplied := len(messages) > d.state.fromUser
	if d.team.Transcriber == "" || len(messages) == 0 || hasReplied {
		return nil
	}
	recordings := slices.DeleteFunc(slices.Clone(messages[0].Content), func(p agx.Part) bool { return !isAudio(p) })
	transcribed := d.state.fromUser - 1 // all of the user's messages but the prompt
	if transcribed >= len(recordings) {
		return nil
	}
	return &agx.File{Base64: recordings[transcribed].FileURL, Name: recordings[transcribed].Name}
}
