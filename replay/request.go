package replay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/asker"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/playback"
)

// meaningfulHeaders are those of a request that change its answer. Any other may hold a key, and is not kept.
var meaningfulHeaders = []string{"anthropic-beta", "anthropic-version", "openai-beta"}

// call is an HTTP request, as both the recorder and the player see it.
type call struct {
	request request
	key     string
	// host and agent are as in a reply.
	host, agent string
	secrets     *secrets
	standIns    standIns
}

// readBody reads and closes a request's body.
func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(req.Body)
}

func newCall(req *http.Request, body []byte) *call {
	c := &call{host: hostOf(req.URL), agent: asker.From(req.Context()), secrets: secretsOf(req)}
	if id := playback.Batch(req.Context()); id != "" {
		c.standIns.add(id, batchStandIn)
	}

	c.request = request{
		Method:  cmp.Or(req.Method, http.MethodGet),
		Path:    pathOf(req.URL, c.secrets),
		Headers: map[string]string{},
	}
	for _, name := range meaningfulHeaders {
		if values := req.Header.Values(name); len(values) > 0 {
			c.request.Headers[name] = strings.Join(values, ",")
		}
	}
	form, err := c.readForm(req.Header.Get("Content-Type"), body)
	if err == nil {
		c.request.Form = form
	} else if len(body) > 0 {
		c.request.Body = c.describe(body)
	}
	c.key = c.request.key()
	return c
}

// readForm returns an error for a body that is not a multipart form.
func (c *call) readForm(contentType string, body []byte) ([]field, error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil || parameters["boundary"] == "" {
		return nil, http.ErrNotMultipart
	}
	var form []field
	parts := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return form, nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		value := c.describe(content)
		if part.FileName() == "" {
			value = c.secrets.maskOption(part.FormName(), value)
		}
		filename := c.secrets.set.Redact(part.FileName())
		form = append(form, field{Name: part.FormName(), Filename: filename, Value: value})
	}
}

// describe returns any content as JSON, with no secret in it, and nothing that is new each time.
func (c *call) describe(content []byte) jsonx.Value {
	var value jsonx.Value
	switch lines := jsonLines(content); {
	case isJSON(content):
		value = jsonx.Minify(content)
	case lines != nil:
		value = encode(lines)
	case utf8.Valid(content) && bytes.IndexByte(content, 0) < 0:
		value = jsonx.Quote(string(content))
	default:
		return jsonx.Quote(summaryOf(content, "bytes"))
	}

	value = jsonx.MapStrings(value, shortenMedia)
	value = c.secrets.maskOption("", value)
	value = c.secrets.maskValues(value, false)
	c.standIns.findCalls(value)
	return c.standIns.hide(value)
}

func isJSON(content []byte) bool { return utf8.Valid(content) && jsonx.Value(content).Valid() }

// jsonLines returns nil unless each line is JSON.
func jsonLines(content []byte) []jsonx.Value {
	var lines []jsonx.Value
	for line := range bytes.Lines(content) {
		if !isJSON(line) {
			return nil
		}
		lines = append(lines, jsonx.Minify(line))
	}
	return lines
}

// shortenMedia puts a digest in place of long base64. Nobody can read that, and each turn would repeat it.
func shortenMedia(text string) string {
	const longestKept = 1024
	if len(text) <= longestKept {
		return text
	}
	data := text
	if _, rest, isEncoded := strings.Cut(text, ";base64,"); isEncoded && strings.HasPrefix(text, "data:") {
		data = rest
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_="
	if strings.Trim(data, alphabet) != "" {
		return text
	}
	return strings.TrimSuffix(text, data) + summaryOf([]byte(data), "characters")
}

func summaryOf(content []byte, unit string) string {
	return fmt.Sprintf("<%d %s, sha256 %x>", len(content), unit, sha256.Sum256(content))
}
