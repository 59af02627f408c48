package server

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// The fields of a multipart body.
const (
	fieldRequest = "request" // the JSON
	fieldFiles   = "files"   // an attachment
	fieldFile    = "file"    // audio to transcribe, or else an attachment
	fieldMask    = "mask"    // the mask of an image edit
)

// maxUploads bounds the files of a multipart body.
const maxUploads = 1000

// upload is a file from a multipart body.
type upload struct {
	field string
	file  agx.File
}

// payload is a body: its JSON, and the files beside that if it is multipart.
type payload struct {
	text    []byte
	uploads []upload
}

// readAhead reads the body for a step that comes before the route, which then gets it from readJSONAndUploads.
func (h *httpRequest) readAhead() error {
	text, uploads, err := h.readJSONAndUploads()
	h.unparsed = &payload{text: text, uploads: uploads}
	return err
}

// readJSONAndUploads reads a body that is either multipart, or JSON alone under any other Content-Type.
func (h *httpRequest) readJSONAndUploads() (text []byte, uploads []upload, err error) {
	if body := h.unparsed; body != nil {
		h.unparsed = nil // so that the text is not held beside what is parsed from it
		return body.text, body.uploads, nil
	}
	stop := h.interruptReads()
	defer stop()

	mediaType, params, _ := mime.ParseMediaType(h.r.Header.Get("Content-Type")) // a bad one is another type
	if mediaType != "multipart/form-data" {
		text, err = readAll(h.body())
		return text, nil, err
	}

	text, uploads, err = readForm(multipart.NewReader(h.body(), params["boundary"]))
	if err != nil {
		return nil, nil, err
	}
	// The form may end before the body does, and only after that does net/http watch for a hang-up.
	_, _ = io.Copy(io.Discard, h.body())
	return text, uploads, nil
}

// readForm holds every file in memory, under the server's budget, and so leaves nothing on disk.
func readForm(form *multipart.Reader) (text []byte, uploads []upload, err error) {
	for len(uploads) <= maxUploads {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF) && text == nil:
			return nil, nil, errs.Invalid(fieldRequest, "a multipart body needs this field, with the JSON")
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a body that was cut short
			return text, uploads, nil
		case err != nil:
			return nil, nil, fromBody(err)
		}

		data, err := readAll(part)
		if err != nil {
			return nil, nil, err
		}

		field := strings.TrimSuffix(part.FormName(), "[]") // as many libraries name a list
		switch field {
		case fieldRequest:
			text = data
		case fieldFile, fieldFiles, fieldMask:
			file := agx.File{Data: data, Name: part.FileName(), MediaType: part.Header.Get("Content-Type")}
			uploads = append(uploads, upload{field: field, file: file})
		default:
			return nil, nil, errs.Invalid(field, "the fields of a multipart body are request, file, files and mask")
		}
	}
	return nil, nil, errs.Invalid(fieldFiles, "there are more than %d", maxUploads)
}

// addTo puts the file where its field belongs in a request.
func (u upload) addTo(req *agx.Request) {
	switch {
	case u.field == fieldMask:
		if req.Image == nil {
			req.Image = new(agx.ImageOptions)
		}
		req.Image.Mask = &u.file
	case u.field == fieldFile && lacksAudio(req):
		req.File = &u.file
	default:
		req.Files = append(req.Files, u.file)
	}
}

// lacksAudio reports whether a request is a transcription, or can be nothing else, and has no file yet.
func lacksAudio(req *agx.Request) bool {
	transcribes := req.Type == agx.TypeTranscription || (req.Type == "" && len(req.Messages) == 0)
	return transcribes && req.File == nil
}

// refusePaths keeps a caller from naming a file on the server's own disk.
func refusePaths(files ...agx.File) error {
	for _, file := range files {
		if file.Path != "" {
			return errs.Invalid("files", "the server reads no path; send the file's bytes")
		}
	}
	return nil
}
