package httpapi

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// The fields of a multipart body in AGX's own API.
const (
	fieldRequest = "request" // the JSON
	FieldFiles   = "files"   // an attachment
	FieldFile    = "file"    // audio to transcribe, or else an attachment
	FieldMask    = "mask"    // the mask of an image edit
)

// maxFields bounds the fields of a multipart body, beside its JSON.
const maxFields = 1000

// FormField is a field of a multipart body. It is held in memory, under the server's budget, and never on disk.
type FormField struct {
	// Name lacks any final "[]", with which many libraries name a list.
	Name string
	// FileName and MediaType are as the client gave them, and may be empty.
	FileName, MediaType string
	// Data is the field's content.
	Data []byte
}

// File returns the field as an attachment, which shares its data.
func (f FormField) File() agx.File {
	return agx.File{Data: f.Data, Name: f.FileName, MediaType: f.MediaType}
}

// IsForm reports whether the request says that its body is multipart/form-data. It reads none of it.
func (x *Exchange) IsForm() bool {
	_, isForm := x.formBoundary()
	return isForm
}

func (x *Exchange) formBoundary() (boundary string, isForm bool) {
	mediaType, params, _ := mime.ParseMediaType(x.R.Header.Get("Content-Type")) // a bad one is another type
	return params["boundary"], mediaType == "multipart/form-data"
}

// ReadForm returns the fields of a multipart body, in order, for a route with AnyForm. Another kind of body, or more
// than 1,000 fields, gives an error of kind invalid_input. See also [Exchange.ReadBody].
func (x *Exchange) ReadForm() ([]FormField, error) {
	if !x.IsForm() {
		return nil, errs.Invalid("", "expected a body of type multipart/form-data")
	}
	body, err := x.readPayload()
	return body.fields, err
}

func (x *Exchange) readMultipart() (payload, error) {
	read := readOwnForm
	if x.route.AnyForm {
		read = readAnyForm
	}
	boundary, _ := x.formBoundary()
	body, err := read(multipart.NewReader(x.body(), boundary))
	if err != nil {
		return payload{}, err
	}
	// The form may end before the body does, and only after that does net/http watch for a hang-up.
	_, _ = io.Copy(io.Discard, x.body())
	return body, nil
}

// readOwnForm reads a form of AGX's own API, and stops at the first field that has no place in one.
func readOwnForm(form *multipart.Reader) (payload, error) {
	var body payload
	for len(body.fields) <= maxFields {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF) && body.text == nil:
			return payload{}, errs.Invalid(fieldRequest, "a multipart body needs this field, with the JSON")
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a body that was cut short
			return body, nil
		case err != nil:
			return payload{}, fromBody(err)
		}

		field, err := readField(part)
		if err != nil {
			return payload{}, err
		}
		switch field.Name {
		case fieldRequest:
			body.text = field.Data
		case FieldFile, FieldFiles, FieldMask:
			body.fields = append(body.fields, field)
		default:
			return payload{}, errs.Invalid(field.Name, "the fields of a multipart body are request, file, files and mask")
		}
	}
	return payload{}, errs.Invalid(FieldFiles, "there are more than %d", maxFields)
}

func readAnyForm(form *multipart.Reader) (payload, error) {
	var body payload
	for len(body.fields) <= maxFields {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a body that was cut short
			return body, nil
		case err != nil:
			return payload{}, fromBody(err)
		}

		field, err := readField(part)
		if err != nil {
			return payload{}, err
		}
		body.fields = append(body.fields, field)
	}
	return payload{}, errs.Invalid("", "the form has more than %d fields", maxFields)
}

func readField(part *multipart.Part) (FormField, error) {
	data, err := readAll(part)
	if err != nil {
		return FormField{}, err
	}
	return FormField{
		Name:      strings.TrimSuffix(part.FormName(), "[]"),
		FileName:  part.FileName(),
		MediaType: part.Header.Get("Content-Type"),
		Data:      data,
	}, nil
}
