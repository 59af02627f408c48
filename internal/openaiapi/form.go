package openaiapi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

// upload is a file in a multipart form.
type upload struct {
	field string
	file  agx.File
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "", "\n", "")

// encodeForm writes the fields, with a list as repeated name[] fields, and then the files.
func encodeForm(path string, fields jsonx.Value, uploads []upload) (*wire.Message, error) {
	size, digest := len(fields)+4096, sha256.New()
	digest.Write(fields)
	for _, u := range uploads {
		size += len(u.file.Data)
		digest.Write(u.file.Data)
	}
	body := bytes.NewBuffer(make([]byte, 0, size))
	form := multipart.NewWriter(body)
	// A boundary made from the content keeps the bytes stable, and cannot occur in that content.
	err := form.SetBoundary(hex.EncodeToString(digest.Sum(nil)[:20]))
	write := func(name string, value jsonx.Value) {
		if value.Kind() == '"' {
			value = value.Bytes()
		}
		err = cmp.Or(err, form.WriteField(name, string(value)))
	}
	for name, value := range fields.Members() {
		for _, item := range value.Items() {
			write(strings.TrimSuffix(name, "[]")+"[]", item)
		}
		if value.Kind() != '[' {
			write(name, value)
		}
	}
	summaries := map[string]*jsonx.Writer{}
	for _, u := range uploads {
		name := wire.FileName(u.file.Name, u.file.MediaType)
		part, partErr := form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {fmt.Sprintf(`form-data; name="%s"; filename="%s"`, u.field, quoteEscaper.Replace(name))},
			"Content-Type":        {u.file.MediaType},
		})
		if partErr == nil {
			_, partErr = part.Write(u.file.Data)
		}
		err = cmp.Or(err, partErr)
		summary := cmp.Or(summaries[u.field], new(jsonx.Writer))
		summary.Open('{').Field("filename", name).Field("content_type", u.file.MediaType).Key("bytes").Int(len(u.file.Data)).Close('}')
		if summaries[u.field] = summary; strings.HasSuffix(u.field, "[]") {
			fields = fields.With(u.field, jsonx.Value("["+string(summary.Buf)+"]"))
		} else {
			fields = fields.With(u.field, summary.Buf)
		}
	}
	err = cmp.Or(err, form.Close())
	return &wire.Message{Path: path, Body: body.Bytes(), ContentType: form.FormDataContentType(), Summary: fields}, err
}
