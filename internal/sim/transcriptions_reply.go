package sim

import (
	"fmt"
	"slices"
	"strings"
)

const (
	secondsPerSegment    = 2
	audioTokensPerSecond = 10
)

// transcript is a reply in any of the JSON formats, or a stream event.
type transcript struct {
	Type     string           `json:"type,omitzero"`
	Task     string           `json:"task,omitzero"`
	Language string           `json:"language,omitzero"`
	Duration float64          `json:"duration,omitzero"`
	Delta    string           `json:"delta,omitzero"`
	Text     string           `json:"text,omitzero"`
	Segments []whisperSegment `json:"segments,omitzero"`
	Words    []timedWord      `json:"words,omitzero"`
	Usage    transcriptUsage  `json:"usage,omitzero"`
}

// diarizedTranscript has segments of another shape under the same key.
type diarizedTranscript struct {
	transcript
	Segments []speakerSegment `json:"segments"`
}

// segment is a stretch of speech, with its times in seconds.
type segment struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Text  string  `json:"text"`
}

type whisperSegment struct {
	ID   int `json:"id"`
	Seek int `json:"seek"`
	segment
	Tokens           []int   `json:"tokens"`
	Temperature      float64 `json:"temperature"`
	AvgLogprob       float64 `json:"avg_logprob"`
	CompressionRatio float64 `json:"compression_ratio"`
	NoSpeechProb     float64 `json:"no_speech_prob"`
}

type speakerSegment struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Speaker string `json:"speaker"`
	segment
}

type timedWord struct {
	Word  string  `json:"word"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// transcriptUsage counts either seconds or tokens, as its type says.
type transcriptUsage struct {
	Type    string `json:"type"`
	Seconds int    `json:"seconds,omitzero"`
	Total   int    `json:"total_tokens,omitzero"`
	Input   int    `json:"input_tokens,omitzero"`
	Details struct {
		Text  int `json:"text_tokens"`
		Audio int `json:"audio_tokens"`
	} `json:"input_token_details,omitzero"`
	Output int `json:"output_tokens,omitzero"`
}

// speech is what the simulator hears. Its methods write that in each format.
type speech []segment

// hear gives the same two sentences for any audio. The second shows that all of the bytes arrived.
func hear(audio []byte) speech {
	return speech{
		{Start: 0, End: secondsPerSegment, Text: "This is a simulated transcription."},
		{Start: secondsPerSegment, End: 2 * secondsPerSegment, Text: fmt.Sprintf(" The audio has %d bytes.", len(audio))},
	}
}

func (s speech) duration() float64 { return s[len(s)-1].End }

func (s speech) text() string {
	var text strings.Builder
	for _, part := range s {
		text.WriteString(part.Text)
	}
	return text.String()
}

func (s speech) usage(model string) transcriptUsage {
	seconds := int(s.duration())
	if !strings.HasPrefix(model, "gpt-4o") {
		return transcriptUsage{Type: "duration", Seconds: seconds}
	}

	u := transcriptUsage{Type: "tokens", Input: seconds * audioTokensPerSecond, Output: tokensIn(s.text())}
	u.Total = u.Input + u.Output
	u.Details.Audio = u.Input
	return u
}

// verbose adds the times of segments, of words or of both. The default is segments.
func (s speech) verbose(t transcript, granularities []string) transcript {
	t.Task = "transcribe"
	t.Language = "english"
	t.Duration = s.duration()

	for i, part := range s {
		if len(granularities) == 0 || slices.Contains(granularities, "segment") {
			t.Segments = append(t.Segments, whisperSegment{ID: i, segment: part, AvgLogprob: -0.25, CompressionRatio: 1})
		}
		if slices.Contains(granularities, "word") {
			t.Words = append(t.Words, part.words()...)
		}
	}
	return t
}

// words shares a segment's time equally among its words.
func (part segment) words() []timedWord {
	words := strings.Fields(part.Text)
	startOf := func(i int) float64 { return part.Start + float64(i*secondsPerSegment)/float64(len(words)) }

	var timed []timedWord
	for i, word := range words {
		timed = append(timed, timedWord{Word: strings.TrimSuffix(word, "."), Start: startOf(i), End: startOf(i + 1)})
	}
	return timed
}

func (s speech) diarized(t transcript) diarizedTranscript {
	t.Task = "transcribe"
	t.Duration = s.duration()
	return diarizedTranscript{transcript: t, Segments: s.bySpeaker()}
}

// bySpeaker gives each segment a speaker of its own: A, then B.
func (s speech) bySpeaker() []speakerSegment {
	var all []speakerSegment
	for i, part := range s {
		all = append(all, speakerSegment{
			Type:    "transcript.text.segment",
			ID:      fmt.Sprintf("seg_%d", i),
			Speaker: string(rune('A' + i)),
			segment: part,
		})
	}
	return all
}

func (s speech) srt() string {
	var out strings.Builder
	for i, part := range s {
		fmt.Fprintf(&out, "%d\n%s", i+1, part.cue(","))
	}
	return out.String()
}

func (s speech) vtt() string {
	var out strings.Builder
	out.WriteString("WEBVTT\n\n")
	for _, part := range s {
		out.WriteString(part.cue("."))
	}
	return out.String()
}

// cue writes a segment as a subtitle. Its times are whole seconds, within the first minute.
func (part segment) cue(decimalPoint string) string {
	timestamp := func(seconds float64) string { return fmt.Sprintf("00:00:%02.0f%s000", seconds, decimalPoint) }
	return fmt.Sprintf("%s --> %s\n%s\n\n", timestamp(part.Start), timestamp(part.End), strings.TrimSpace(part.Text))
}

func (s speech) events(whole transcript, diarized bool) []event {
	var events []event
	for _, part := range s.bySpeaker() {
		for piece := range deltas(part.Text) {
			events = append(events, event{data: encode(transcript{Type: "transcript.text.delta", Delta: piece})})
		}
		if diarized {
			events = append(events, event{data: encode(part)})
		}
	}

	whole.Type = "transcript.text.done"
	return append(events, event{data: encode(whole), closing: true}, doneEvent())
}
