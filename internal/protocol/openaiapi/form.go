package openaiapi

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// formOverhead is room for a form's boundaries and headers.
const formOverhead = 4096

// Upload is a file in a multipart form. Several may share a Field that ends in "[]".
type Upload struct {
	Field string
	File  agx.File
}

func (u *Upload) name() string { return protocol.UploadName(u.File.Name, u.File.MediaType) }

// EncodeForm writes a JSON object's members as the fields of a multipart form, and then the files.
func EncodeForm(path string, fields jsonx.Value, uploads []Upload) (*protocol.Request, error) {
	size := formOverhead + len(fields)
	for _, u := range uploads {
		size += len(u.File.Data)
	}
	body := bytes.NewBuffer(make([]byte, 0, size))
	form := multipart.NewWriter(body)
	if err := form.SetBoundary(boundaryFor(fields, uploads)); err != nil {
		return nil, err
	}
	for name, value := range fields.Members() {
		if err := writeField(form, name, value); err != nil {
			return nil, err
		}
	}
	for i := range uploads {
		if err := writeUpload(form, &uploads[i]); err != nil {
			return nil, err
		}
	}
	if err := form.Close(); err != nil {
		return nil, err
	}
	return &protocol.Request{
		Path:        path,
		Body:        body.Bytes(),
		ContentType: form.FormDataContentType(),
		Summary:     summarize(fields, uploads),
	}, nil
}

// boundaryFor hashes a form's content. Such a boundary keeps the bytes stable, and cannot occur in that content.
func boundaryFor(fields jsonx.Value, uploads []Upload) string {
	digest := sha256.New()
	digest.Write(fields)
	for _, u := range uploads {
		digest.Write(u.File.Data)
	}
	return hex.EncodeToString(digest.Sum(nil)[:20])
}

// writeField writes a list as repeated fields named name[].
func writeField(form *multipart.Writer, name string, value jsonx.Value) error {
	if value.Kind() != '[' {
		return form.WriteField(name, value.TextOrRaw())
	}
	for _, item := range value.Items() {
		if err := form.WriteField(strings.TrimSuffix(name, "[]")+"[]", item.TextOrRaw()); err != nil {
			return err
		}
	}
	return nil
}

func writeUpload(form *multipart.Writer, u *Upload) error {
	part, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(u.Field, u.name())},
		"Content-Type":        {u.File.MediaType},
	})
	if err != nil {
		return err
	}
	_, err = part.Write(u.File.Data)
	return err
}

// summarize describes a form as JSON, with each file's name, type and size in place of its bytes.
func summarize(fields jsonx.Value, uploads []Upload) jsonx.Value {
	byField := map[string]*jsonx.Writer{}
	for _, u := range uploads {
		if byField[u.Field] == nil {
			byField[u.Field] = new(jsonx.Writer)
		}
		files := byField[u.Field]
		files.Open('{')
		files.Field("filename", u.name())
		files.Field("content_type", u.File.MediaType)
		files.Key("bytes").Int(len(u.File.Data))
		files.Close('}')

		summary := string(files.Buf)
		if strings.HasSuffix(u.Field, "[]") {
			summary = "[" + summary + "]"
		}
		fields = fields.With(u.Field, jsonx.Value(summary))
	}
	return fields
}
