package replay

import (
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/sent"
)

var (
	// plainHeaders are those of a request that never authenticate it.
	plainHeaders = []string{"accept", "accept-encoding", "content-type", "user-agent", "x-amz-date"}
	// contentKeys lead to a conversation or a schema. A name such as "key" there is the user's data, and two requests that
	// differ in its value must not match.
	contentKeys = []string{
		"messages", "input", "contents", "content", "system", "systemInstruction", "instructions", "prompt", "texts",
		"inputText", "instances", "description", "schema", "parameters", "input_schema", "inputSchema",
		"parametersJsonSchema", "responseJsonSchema", "responseSchema",
	}
	// tokenKeys are those under which a service hands out credentials.
	tokenKeys = []string{"accesstoken", "idtoken", "refreshtoken", "token", "secretaccesskey", "sessiontoken"}
)

// fetchesCredentials takes the requests of OAuth, of STS and to a cloud's metadata server, which no model's API is
// like. AGX sends none through a provider's client, but a program may give the same client to a cloud's SDK.
func fetchesCredentials(req *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type")) // it is "" for a request with none
	for name := range req.Header {
		if name == "Metadata" || name == "Metadata-Flavor" || strings.HasPrefix(name, "X-Aws-Ec2-Metadata-") {
			return true
		}
	}
	return mediaType == "application/x-www-form-urlencoded"
}

// secrets holds those of one request, to be masked wherever it or its reply repeats them, with the process's own.
type secrets struct{ set secret.Set }

func secretsOf(req *http.Request) *secrets {
	s := new(secrets)
	for name, values := range req.Header {
		name = strings.ToLower(name)
		if slices.Contains(plainHeaders, name) || slices.Contains(meaningfulHeaders, name) {
			continue
		}
		for _, value := range values {
			s.set.AddHeader(name, value)
		}
	}
	if _, scope, isSigned := strings.Cut(req.Header.Get("Authorization"), "Credential="); isSigned {
		accessKeyID, _, _ := strings.Cut(scope, "/")
		s.set.Add(accessKeyID)
	}
	s.addUnder("user", req.URL.User.Username())
	if password, ok := req.URL.User.Password(); ok {
		s.set.Add(password)
	}
	return s
}

// addUnder takes a value from a place that may hold a secret. One that may as well be a word is masked only in errors.
func (s *secrets) addUnder(name, value string) {
	if secret.IsCredential(name) || looksLikeKey(value) {
		s.set.Add(value)
	} else {
		s.set.Guess(value)
	}
}

// maskOption masks what stands under a secret's name, and the keys in addresses, everywhere but in the content. It goes
// by the request alone, so it does the same where the keys are not set.
func (s *secrets) maskOption(name string, value jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	switch kind := value.Kind(); {
	case slices.Contains(contentKeys, name):
		return value
	case sent.IsSecretName(name):
		return s.maskAll(name, value)
	case kind == '{':
		w.Open('{')
		for key, member := range value.Members() {
			w.Key(key).Checked(s.maskOption(key, member))
		}
		return w.Close('}').Buf
	case kind == '[':
		w.Open('[')
		for _, item := range value.Items() {
			w.Checked(s.maskOption(name, item))
		}
		return w.Close(']').Buf
	case kind == '"' && strings.Contains(value.Text(), "://"):
		return s.maskAddress(value)
	}
	return value
}

func (s *secrets) maskAll(name string, value jsonx.Value) jsonx.Value {
	return mapLeaves(name, value, func(path, text string) string {
		s.addUnder(path[strings.LastIndexByte(path, '.')+1:], text)
		return secret.Mask
	})
}

func (s *secrets) maskAddress(value jsonx.Value) jsonx.Value {
	masked := jsonx.Value(sent.Mask([]byte(value)))
	separates := func(r rune) bool { return strings.ContainsRune("/?&=:@", r) }
	for piece := range strings.FieldsFuncSeq(value.Text(), separates) {
		if !strings.Contains(masked.Text(), piece) {
			s.set.Add(piece)
		}
	}
	return masked
}

// mapLeaves passes each string of JSON but the keys through a function, with the keys that lead to it.
func mapLeaves(path string, value jsonx.Value, change func(path, text string) string) jsonx.Value {
	var w jsonx.Writer
	switch value.Kind() {
	case '{':
		w.Open('{')
		for key, member := range value.Members() {
			w.Key(key).Checked(mapLeaves(path+"."+key, member, change))
		}
		return w.Close('}').Buf
	case '[':
		w.Open('[')
		for _, item := range value.Items() {
			w.Checked(mapLeaves(path, item, change))
		}
		return w.Close(']').Buf
	case '"':
		if changed := change(path, value.Text()); changed != value.Text() {
			return jsonx.Quote(changed)
		}
	}
	return value
}

// maskValues masks the known secrets in the strings of JSON. In an error it also masks what only may be one.
func (s *secrets) maskValues(value jsonx.Value, isError bool) jsonx.Value {
	if len(value) == 0 || s.maskText(string(value), isError) == string(value) {
		return value
	}
	return jsonx.MapStrings(value, func(text string) string { return s.maskText(text, isError) })
}

func (s *secrets) maskText(text string, isError bool) string {
	if isError {
		return s.set.RedactError(text)
	}
	return s.set.Redact(text)
}

// maskReply leaves no secret in a reply's headers or its body.
func (s *secrets) maskReply(r *reply) {
	hasFailed := r.Status >= http.StatusMultipleChoices
	mask := func(value jsonx.Value) jsonx.Value {
		isError := hasFailed || value.Get("error").Present() || value.Get("type").Is("error") ||
			value.Get("response").Get("error").Present()
		return s.maskValues(value, isError)
	}

	for name, value := range r.Headers {
		r.Headers[name] = s.set.Redact(value)
	}
	r.JSON = mask(withoutTokens(r.JSON))
	for i := range r.Lines {
		r.Lines[i] = mask(r.Lines[i])
	}
	if r.Text != nil {
		r.Text = slices.Collect(strings.Lines(s.maskText(strings.Join(r.Text, ""), hasFailed)))
	}
	if r.Base64 != nil {
		r.Base64 = []byte(s.maskText(string(r.Base64), hasFailed))
	}
	for _, events := range [][]event{r.Events, r.Frames} {
		s.maskAcross(events)
		for i := range events {
			e := &events[i]
			e.Data = s.maskValues(mask(e.Data), e.Exception != "" || e.Name == "error")
			e.Chunk = mask(e.Chunk)
			e.Raw = s.maskText(e.Raw, hasFailed || strings.Contains(e.Raw, "error"))
		}
	}
}

func withoutTokens(body jsonx.Value) jsonx.Value {
	masked := body
	for key, value := range body.Members() {
		if slices.Contains(tokenKeys, jsonx.FoldKey(key)) && value.Kind() == '"' {
			masked = masked.With(key, jsonx.Quote(secret.Mask))
		}
	}
	return masked
}

// maskAcross masks a secret that a stream has in pieces, as when a model repeats one from its prompt. The strings that
// stand at one place in the events are joined and searched, and each then becomes its share of the masked whole.
func (s *secrets) maskAcross(events []event) {
	eachPiece := func(change func(path, text string) string) {
		for i := range events {
			events[i].Data = mapLeaves(events[i].Name, events[i].Data, change)
			events[i].Chunk = mapLeaves("", events[i].Chunk, change)
		}
	}

	pieces := map[string][]string{}
	eachPiece(func(path, text string) string {
		pieces[path] = append(pieces[path], text)
		return text
	})
	for _, list := range pieces {
		s.maskPieces(list)
	}
	eachPiece(func(path, _ string) string {
		masked := pieces[path][0]
		pieces[path] = pieces[path][1:]
		return masked
	})
}

func (s *secrets) maskPieces(pieces []string) {
	whole := strings.Join(pieces, "")
	if s.set.Redact(whole) == whole {
		return
	}
	end, maskedEnd := 0, 0
	for i, piece := range pieces {
		end += len(piece)
		masked := s.set.RedactStart(whole, end)
		pieces[i] = masked[maskedEnd:]
		maskedEnd = len(masked)
	}
}
