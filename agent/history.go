package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
)

// fullHistory returns a copy of all that an agent is shown, before any summary.
func (d *driver) fullHistory(t *thread) []agx.Message {
	history := slices.Concat(d.history, d.state.lead().messages)
	if d.team.Transcriber != "" {
		for i := range history {
			history[i].Content = withoutAudio(history[i].Content)
		}
	}
	if t == d.state.lead() {
		return history
	}
	briefing := brief(history[:len(d.history)+d.state.asked], len(d.history))
	history = slices.Clone(t.messages)
	history[0].Content = append(briefing, history[0].Content...)
	return history
}

// brief returns what an agent under a supervisor sees of the user's side: every attachment, and the words from a position on.
func brief(history []agx.Message, from int) []agx.Part {
	var parts []agx.Part
	var words []string
	for i, m := range history {
		for _, p := range m.Content {
			switch {
			case m.Role != agx.RoleUser:
			case p.Type == agx.PartImage || p.Type == agx.PartFile:
				parts = append(parts, p)
			case i >= from && p.Text != "":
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
	return strings.HasPrefix(mediaType, "audio/") || mediaType == "video/mp4"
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

// nextAudio returns the first recording in the prompt that has no transcript yet.
func (d *driver) nextAudio() *agx.File {
	messages := d.state.lead().messages
	if d.team.Transcriber == "" || len(messages) == 0 || len(messages) > d.state.asked {
		return nil
	}
	recordings := slices.DeleteFunc(slices.Clone(messages[0].Content), func(p agx.Part) bool { return !isAudio(p) })
	if done := d.state.asked - 1; done < len(recordings) {
		return &agx.File{Base64: recordings[done].FileURL, Name: recordings[done].Name}
	}
	return nil
}

func (d *driver) transcriptionJob(m *member, audio *agx.File, position int) func() outcome {
	return func() outcome {
		res, o := d.ask(m, &agx.Request{Model: d.team.Transcriber, File: audio}, position)
		if res != nil {
			o.entry.Type, o.entry.Message = entryUserMessage, &res.Messages[0]
		}
		return o
	}
}
