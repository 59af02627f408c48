package gateway

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The gateway writes a reply anew, with its own ids and its own pieces of text, even for a client on the provider's
// protocol. So a reply is compared with its recording by its facts: each value with its place, wherever it came.

// facts holds the values at each place of a reply. A place has no indexes, but names the type of what holds it.
type facts map[string][]string

func factsOf(body []byte) facts {
	f := facts{}
	events := eventsIn(body)
	if events == nil {
		f.add("", body)
	}
	for _, e := range events {
		f.add("", e.data)
	}
	return f
}

func (f facts) add(place string, value jsonx.Value) {
	switch value.Kind() {
	case '{':
		if content := value.Get("content").First(); content.Get("type").Is("output_text") && content.Get("text").Is("") {
			return // an empty message is left out, unless reasoning led to it
		}
		if kind := value.Get("type").Text(); kind != "" && kind != "function" { // some servers leave that one out
			place += "(" + kind + ")"
		}
		for key, field := range value.Members() {
			f.add(member(place, key), field)
		}
	case '[':
		for _, item := range value.Items() {
			f.add(place, item)
		}
	default:
		var plain any
		if json.Unmarshal(value, &plain) == nil && plain != nil && plain != "" {
			text, _ := json.Marshal(plain) // it has just been decoded
			f[place] = append(f[place], string(text))
		}
	}
}

// checkNothingIsLost compares the gateway's last reply with the recording, if both are streams or neither is.
func (r *replay) checkNothingIsLost() {
	body := []byte(r.x.Response.Body)
	if (eventsIn(body) != nil) != r.question.stream {
		return
	}
	recorded := factsOf(body)
	got := factsOf(r.replied)
	for _, place := range slices.Sorted(maps.Keys(recorded)) {
		if rewritten[r.server].MatchString(place) {
			continue
		}
		values := recorded[place]
		if r.server == chatAPI && !strings.HasPrefix(place, "choices.") { // each chunk restates those
			values = values[len(values)-1:]
		}
		for _, value := range values {
			if !slices.Contains(got[place], value) {
				r.Errorf("%s: %.200s was lost", place, value)
				break
			}
		}
	}
}

// rewritten matches the places that the gateway writes from what AGX has read, or has a reason to leave out.
var rewritten = map[api]*regexp.Regexp{
	chatAPI: anyOf(
		`^(model|created|obfuscation)$`,             // the last is only padding
		`^usage\.(prompt|completion|total)_tokens$`, // they are totals, and count reasoning as OpenAI does
		`\.(role|index|arguments)$`,
	),
	responsesAPI: anyOf(
		`(^|\.response\.)(id|model|created_at|store|previous_response_id)$`, // the gateway is the one that stores it
		`\((message|reasoning|function_call)\)\.id$`, `\.(item_id|sequence_number|encrypted_content)$`,
		`^\(response\.queued\)`, `^\(response\.(created|in_progress)\)\.response\.(status|service_tier)$`,
		`\.(delta|obfuscation)$`, // what must wait for an earlier item comes in one piece
	),
	messagesAPI: anyOf(
		`\.model$`, `\.signature$`, `\(redacted_thinking\)\.data$`,
		`^\(ping\)`, `\.index$`, // an empty text has no block
	),
}

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }
