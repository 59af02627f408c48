package httpapi

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestABodyIsReadWholeWhateverItAnnounced(t *testing.T) {
	for _, size := range []int{1, maxAhead - 1, maxAhead, 2*maxAhead + 1} {
		sent := strings.Repeat("abcdefg", size)[:size]
		for _, announced := range []int{1, size, 4 * maxAhead} {
			got, err := readAnnounced(iotest.HalfReader(strings.NewReader(sent)), announced)
			check.NoError(t, err)
			check.Equal(t, "digest", Digest(got), Digest([]byte(sent)))
		}
	}

	_, err := readAnnounced(iotest.ErrReader(io.ErrUnexpectedEOF), 10)
	check.Equal(t, "the kind for a body cut short", agx.AsError(err).Kind, agx.KindInvalidInput)
}

func TestARouteMayTakeAnyForm(t *testing.T) {
	const (
		formType = "multipart/form-data; boundary=b"
		model    = "--b\r\nContent-Disposition: form-data; name=model\r\n\r\nm\r\n"
		image    = "--b\r\nContent-Disposition: form-data; name=\"image[]\"; filename=a.png\r\nContent-Type: image/png\r\n\r\npng\r\n"
		end      = "--b--\r\n"
	)
	f := newFront(t)
	var got []FormField
	rt := foreignRoute(func(x *Exchange) (err error) {
		got, err = x.ReadForm()
		return err
	})
	rt.AnyForm = true

	for _, key := range []string{"", "read ahead"} {
		post(f, rt, model+image+end, "Content-Type", formType, KeyHeader, key)
		check.Equal(t, "fields", got, []FormField{
			{Name: "model", Data: []byte("m")},
			{Name: "image", FileName: "a.png", MediaType: "image/png", Data: []byte("png")},
		})
	}

	post(f, rt, strings.Repeat(model, maxFields)+end, "Content-Type", formType)
	check.Equal(t, "fields", len(got), maxFields)
	tooMany := post(f, rt, strings.Repeat(model, maxFields+1)+end, "Content-Type", formType)
	check.Contains(t, tooMany.Body.String(), "invalid_input: the form has more than 1000 fields")
	check.Contains(t, post(f, rt, "{}").Body.String(), "invalid_input: expected a body of type multipart/form-data")
}
