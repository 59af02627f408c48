package agx

import (
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// maxUnknownKeys keeps a request full of noise from making a larger list of warnings.
const maxUnknownKeys = 100

func noteUnknown[T any](list *warnings, prefix string, extra Extra, alsoKnown ...string) {
	for key := range jsonx.Value(extra).Members() {
		if len(*list) >= maxUnknownKeys {
			return
		}
		list.add(WarnUnknownKey, prefix+textx.Excerpt(key, 100), "this key is unknown and is not sent%s",
			textx.Suggest(key, append(jsonx.KeysOf[T](), alsoKnown...)))
	}
}

func (list *warnings) unknownKeys(r *Request) {
	noteUnknown[Request](list, "", r.Extra, "streamCallback")
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Extra != "" {
			noteUnknown[Message](list, messagePath(i)+".", m.Extra)
		}
		for j := range m.Content {
			if p := &m.Content[j]; p.Extra != "" || len(p.Content) > 0 {
				list.unknownPartKeys(place{i, j}.String(), p)
			}
		}
	}
	for i, f := range r.Files {
		if f.Extra != "" {
			noteUnknown[File](list, fmt.Sprintf("files[%d].", i), f.unknown())
		}
	}
	for i, t := range r.Tools {
		if t.Extra != "" {
			noteUnknown[Tool](list, toolPath(i)+".", t.Extra, "type")
		}
	}
	if r.File != nil {
		noteUnknown[File](list, "file.", r.File.unknown())
	}
	if r.Reasoning != nil {
		noteUnknown[Reasoning](list, "reasoning.", r.Reasoning.Extra)
	}
	if r.Cache != nil {
		noteUnknown[Cache](list, "cache.", r.Cache.Extra)
	}
	if r.Image != nil {
		noteUnknown[ImageOptions](list, "image.", r.Image.Extra)
		if r.Image.Mask != nil {
			noteUnknown[File](list, "image.mask.", r.Image.Mask.unknown())
		}
	}
}

// unknownPartKeys passes over a part of an unknown type, which is reported as a whole.
func (list *warnings) unknownPartKeys(path string, p *Part) {
	if p.Type.known() {
		noteUnknown[Part](list, path+".", p.Extra)
	}
	for i := range p.Content {
		if inner := &p.Content[i]; inner.Extra != "" {
			list.unknownPartKeys(fmt.Sprintf("%s.content[%d]", path, i), inner)
		}
	}
}

// unknown leaves out the keys that every Node.js upload has.
func (f *File) unknown() Extra {
	return extraOf(jsonx.Value(f.Extra).Without("fieldname", "encoding", "size"))
}

// unusedKeys drops the settings that belong to another type of request.
func (list *warnings) unusedKeys(r *Request) {
	unused := func(key string, set bool) {
		if set {
			list.add(WarnSettingDropped, key, "a request of type %s has no use for this", r.Type)
		}
	}
	if r.Type != TypeEmbedding {
		unused("input", r.Input != nil)
		unused("dimensions", r.Dimensions != 0)
		unused("encoding_format", r.EncodingFormat != "")
	}
	if r.Type != TypeTranscription {
		unused("file", r.File != nil)
		unused("language", r.Language != "")
		unused("prompt", r.Prompt != "")
		unused("response_format", r.ResponseFormat != "")
	}
	unused("image", r.Type != TypeImage && r.Image != nil)
	if r.Type.conversational() {
		return
	}
	if r.Type != TypeImage {
		unused("messages", len(r.Messages) > 0)
		unused("files", len(r.Files) > 0)
		r.Messages, r.Files = nil, nil
	}
	unused("temperature", r.Type != TypeTranscription && r.Temperature != nil)
	unused("schema", len(r.Schema) > 0)
	unused("tools", len(r.Tools) > 0)
	unused("topP", r.TopP != nil)
	unused("maxTokens", r.MaxTokens != 0)
	unused("stop", len(r.Stop) > 0)
	unused("reasoning", r.Reasoning != nil)
	unused("cache", r.Cache != nil)
	unused("serviceTier", r.ServiceTier != "")
}
