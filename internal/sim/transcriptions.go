package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	audioFormats      = "flac m4a mp3 mp4 mpeg mpga oga ogg wav webm"
	maxAudioBytes     = 25 << 20
	secondsPerSegment = 2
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

type diarizedTranscript struct {
	transcript
	Segments []speakerSegment `json:"segments"`
}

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

func transcriptions(req Request) (reply, *apiError) {
	var c checker
	f := c.parseForm(req)
	model := c.need(f.fields, "model", tree.String).Str()
	format := cmp.Or(f.fields.Str("response_format"), "json")
	c.oneOf(f.fields.Get("response_format"), "json text srt vtt verbose_json diarized_json")
	c.decimal(f.fields.Get("temperature"), 1)
	if allowed := transcriptFormats(model); allowed != "" && !among(format, allowed) {
		c.refuse("response_format", "unsupported_value", "response_format '%s' is not compatible with model '%s'. Use 'json' or 'text' instead.", format, model)
	}
	if strings.Contains(model, "diarize") && f.fields.Str("prompt") != "" {
		c.refuse("prompt", "invalid_value", "Prompt is not supported for diarization models")
	}
	audio := c.readAudio(f.files["file"])
	if c.refusal != nil {
		return reply{}, c.refusal
	}

	heard := speech{
		{0, secondsPerSegment, "This is a simulated transcription."},
		{secondsPerSegment, 2 * secondsPerSegment, fmt.Sprintf(" The audio has %d bytes.", len(audio.data))},
	}
	whole := transcript{Text: heard.text(), Usage: heard.usage(model)}
	switch {
	case f.fields.Get("stream").True() && model != "whisper-1": // whisper ignores the flag
		return reply{events: heard.events(whole, format == "diarized_json")}, nil
	case format == "json":
		return jsonReply(whole), nil
	case format == "verbose_json":
		return jsonReply(heard.verbose(whole, f.values("timestamp_granularities"))), nil
	case format == "diarized_json":
		whole.Task, whole.Duration = "transcribe", heard.duration()
		return jsonReply(diarizedTranscript{whole, heard.bySpeaker()}), nil
	default:
		return reply{contentType: "text/plain; charset=utf-8", body: heard.plain(format)}, nil
	}
}

// transcriptFormats lists the formats that a model writes, or "" if it is unknown.
func transcriptFormats(model string) string {
	switch {
	case model == "whisper-1":
		return "json text srt vtt verbose_json"
	case !strings.HasPrefix(model, "gpt-"):
		return ""
	case strings.Contains(model, "diarize"):
		return "json text diarized_json"
	default:
		return "json text"
	}
}

func (c *checker) readAudio(files []upload) upload {
	if len(files) == 0 {
		c.missing("file")
		return upload{}
	}
	audio := files[0]
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(audio.name), "."))
	// Bytes of no known kind pass, so that a test need not hold real audio.
	switch suitable := audioExtensions(audio.data); {
	case len(audio.data) > maxAudioBytes:
		c.fail(&apiError{status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf("Maximum content size limit (%d) exceeded", maxAudioBytes)})
	case !among(extension, audioFormats):
		c.refuse("file", "unsupported_value", "Invalid file format. Supported formats: [%s]", quoteAll(audioFormats))
	case len(audio.data) == 0 || suitable != "" && !among(extension, suitable):
		c.refuse("file", "invalid_value", "Audio file might be corrupted or unsupported")
	}
	return audio
}

type speech []segment

func (s speech) duration() float64 { return s[len(s)-1].End }

func (s speech) text() (text string) {
	for _, part := range s {
		text += part.Text
	}
	return text
}

func (s speech) usage(model string) transcriptUsage {
	const tokensPerSecond = 10
	if !strings.HasPrefix(model, "gpt-4o") {
		return transcriptUsage{Type: "duration", Seconds: int(s.duration())}
	}
	u := transcriptUsage{Type: "tokens", Input: int(s.duration()) * tokensPerSecond, Output: tokensIn(s.text())}
	u.Total, u.Details.Audio = u.Input+u.Output, u.Input
	return u
}

func (s speech) verbose(t transcript, granularities []string) transcript {
	t.Task, t.Language, t.Duration = "transcribe", "english", s.duration()
	for i, part := range s {
		if len(granularities) == 0 || slices.Contains(granularities, "segment") {
			t.Segments = append(t.Segments, whisperSegment{ID: i, segment: part, AvgLogprob: -0.25, CompressionRatio: 1})
		}
		if slices.Contains(granularities, "word") {
			words := strings.Fields(part.Text)
			at := func(n int) float64 { return part.Start + float64(n*secondsPerSegment)/float64(len(words)) }
			for n, word := range words {
				t.Words = append(t.Words, timedWord{strings.TrimSuffix(word, "."), at(n), at(n + 1)})
			}
		}
	}
	return t
}

func (s speech) bySpeaker() []speakerSegment {
	var all []speakerSegment
	for i, part := range s {
		all = append(all, speakerSegment{"transcript.text.segment", fmt.Sprint("seg_", i), string(rune('A' + i)), part})
	}
	return all
}

func (s speech) plain(format string) (body []byte) {
	if format == "text" {
		return []byte(s.text() + "\n")
	}
	if format == "vtt" {
		body = []byte("WEBVTT\n\n")
	}
	for i, part := range s {
		point := "."
		if format == "srt" {
			body, point = fmt.Appendln(body, i+1), ","
		}
		body = fmt.Appendf(body, "00:00:%02.0f%s000 --> 00:00:%02.0f%s000\n%s\n\n", part.Start, point, part.End, point, strings.TrimSpace(part.Text))
	}
	return body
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
