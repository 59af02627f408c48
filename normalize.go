package agx

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

var (
	efforts         = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	responseFormats = []string{"json", "text", "srt", "vtt", "verbose_json", "diarized_json"}
	encodingFormats = []string{"float", "base64"}
)

const maxTools = 10_000

// normalize checks the exchange's own copy of the request, whatever the
// provider, and turns its files into parts.
func (x *exchange) normalize() *Error {
	r := &x.request
	if path, problem := r.misspelling(); path != "" {
		return invalid(path, "%s", problem)
	}
	r.Type = canonical(r.Type, requestTypes)
	r.Type, r.Messages = r.resolvedType(), withCanonicalRoles(r.Messages)
	if err := r.checkSettings(); err != nil {
		return err
	}
	x.notes.unknownKeys(r)
	x.notes.unusedKeys(r)
	for _, name := range sortedKeys(r.ProviderOptions) {
		if !jsonx.Value(r.ProviderOptions[name]).IsObject() {
			return invalid("providerOptions."+name, "expected a JSON object")
		}
		if x.client.routes[name] == nil && !slices.Contains(builtInProviders, name) {
			x.notes.add(WarnUnknownKey, "providerOptions."+name, "no provider has this name%s", textx.Suggest(name, sortedKeys(x.client.routes)))
		}
	}
	switch r.Type {
	case TypeEmbedding:
		return r.checkInput()
	case TypeTranscription:
		return x.loadAudio()
	}
	if len(r.Messages) == 0 && len(r.Files) == 0 && r.Conversation == "" {
		return invalid("messages", "a request needs messages, or input to embed, or a file to transcribe%s", x.notes.hint())
	}
	if err := r.checkTools(); err != nil {
		return err
	}
	return x.attachFiles()
}

// hint adds an unknown key, which is the likely cause, to an error's message.
func (list warnings) hint() string {
	for _, w := range list {
		if w.Code == WarnUnknownKey || w.Code == WarnPartDropped {
			return " (" + w.Path + ": " + w.Message + ")"
		}
	}
	return ""
}

func sortedKeys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

// misspelling finds a word that is not one of those that its key allows.
func (r *Request) misspelling() (path, problem string) {
	wrong := func(word string, known []string) bool {
		if slices.Contains(known, canonical(word, known)) {
			return false
		}
		problem = fmt.Sprintf("%q is not one of %s", word, strings.Join(known, ", "))
		return true
	}
	switch {
	case r.Type != "" && wrong(string(r.Type), requestTypes):
		return "type", problem
	case r.Reasoning != nil && r.Reasoning.Effort != "" && wrong(r.Reasoning.Effort, efforts):
		return "reasoning.effort", problem
	case r.ResponseFormat != "" && wrong(r.ResponseFormat, responseFormats):
		return "response_format", problem
	case r.EncodingFormat != "" && wrong(r.EncodingFormat, encodingFormats):
		return "encoding_format", problem
	}
	for i := range r.Messages {
		if wrong(string(r.Messages[i].Role), roles) {
			return messagePath(i) + ".role", problem
		}
	}
	return "", ""
}

func (r *Request) checkSettings() *Error {
	r.ResponseFormat, r.EncodingFormat = canonical(r.ResponseFormat, responseFormats), canonical(r.EncodingFormat, encodingFormats)
	outside := func(value *float64, most float64) bool {
		return value != nil && (math.IsNaN(*value) || *value < 0 || *value > most)
	}
	switch {
	case outside(r.Temperature, 2):
		return invalid("temperature", "%v is not from 0 to 2", *r.Temperature)
	case outside(r.TopP, 1):
		return invalid("topP", "%v is not from 0 to 1", *r.TopP)
	case r.MaxTokens < 0:
		return invalid("maxTokens", "%d is negative", r.MaxTokens)
	case r.Dimensions < 0:
		return invalid("dimensions", "%d is negative", r.Dimensions)
	case r.Corrections < 0 || r.Corrections > 10:
		return invalid("corrections", "%d is not from 0 to 10", r.Corrections)
	case r.Reasoning != nil && r.Reasoning.BudgetTokens < 0:
		return invalid("reasoning.budgetTokens", "%d is negative", r.Reasoning.BudgetTokens)
	case r.Image != nil && (r.Image.N < 0 || r.Image.N > 10):
		return invalid("image.n", "%d is not from 1 to 10", r.Image.N)
	case slices.Contains(r.Stop, ""):
		return invalid("stop", "a stop sequence is empty")
	}
	if r.Cache != nil && r.Cache.TTL != "" {
		if _, err := time.ParseDuration(strings.ToLower(r.Cache.TTL)); err != nil {
			return invalid("cache.ttl", "%q is not a lifetime such as 5m or 1h", r.Cache.TTL)
		}
	}
	return nil
}

func (r *Request) checkInput() *Error {
	if len(r.Input) == 0 {
		return invalid("input", "there is nothing to embed")
	}
	if i := slices.Index(r.Input, ""); i >= 0 {
		return invalid(fmt.Sprintf("input[%d]", i), "an empty text cannot be embedded")
	}
	return nil
}

func (r *Request) checkTools() *Error {
	if len(r.Tools) > maxTools {
		return invalid("tools", "there are more than %d tools", maxTools)
	}
	named := map[string]bool{}
	for i, tool := range r.Tools {
		if !ids.Plain(tool.Name) || len(tool.Name) > ids.MaxName {
			return invalid(toolPath(i)+".name", "%q is not 1 to %d letters, digits, '_' and '-'", tool.Name, ids.MaxName)
		}
		if named[tool.Name] {
			return invalid(toolPath(i)+".name", "two tools are named %q", tool.Name)
		}
		named[tool.Name] = true
	}
	if r.ToolChoice == "" || named[r.ToolChoice] {
		return nil
	}
	r.ToolChoice = canonical(r.ToolChoice, toolChoices)
	if !slices.Contains(toolChoices, r.ToolChoice) || (r.ToolChoice == "required" && len(r.Tools) == 0) {
		return invalid("toolChoice", "no tool in the request fits %q", r.ToolChoice)
	}
	return nil
}

func toolPath(i int) string { return fmt.Sprintf("tools[%d]", i) }

func (x *exchange) attachFiles() *Error {
	r := &x.request
	if r.Image != nil && r.Image.Mask != nil {
		mask, err := r.Image.Mask.loaded(x.client.limits, "image.mask", &x.notes)
		if err != nil {
			return err
		}
		r.Image = new(*r.Image)
		r.Image.Mask = new(mask.identified("image.mask", &x.notes))
	}
	if len(r.Files) == 0 {
		return nil
	}
	r.Messages = slices.Clone(r.Messages)
	last := lastIndexOf(r.Messages, RoleUser)
	if last < 0 {
		last, r.Messages = len(r.Messages), append(r.Messages, Message{Role: RoleUser})
	}
	content := slices.Clip(r.Messages[last].Content)
	for i, f := range r.Files {
		part, err := f.part(x.client.limits, fmt.Sprintf("files[%d]", i), &x.notes)
		if err != nil {
			return err
		}
		content = append(content, part)
		x.attached = append(x.attached, attached{part.address(), i, f.Name})
	}
	r.Messages[last].Content, r.Files = content, nil
	return nil
}

// attached remembers a part that was made from Request.Files, and so is known to be clean.
type attached struct {
	address string
	index   int
	name    string
}

func lastIndexOf(messages []Message, role Role) int {
	for i := len(messages) - 1; i >= 0; i-- {
		if messages[i].Role == role {
			return i
		}
	}
	return -1
}

func (x *exchange) loadAudio() *Error {
	r := &x.request
	if r.File == nil {
		return invalid("file", "there is no audio to transcribe")
	}
	f, err := r.File.loaded(x.client.limits, "file", &x.notes)
	if err != nil {
		return err
	}
	if f.Data == nil {
		return invalid("file.url", "audio must be sent as bytes; AGX never fetches an address")
	}
	f = f.identified("file", &x.notes)
	if (!strings.HasPrefix(f.MediaType, "audio/") && f.MediaType != "video/mp4") || media.Extension(f.MediaType) == "" {
		return invalid("file", "%s is %s, not audio in flac, m4a, mp3, mp4, ogg, wav or webm", f.title(), f.MediaType)
	}
	r.File = &f
	return nil
}
