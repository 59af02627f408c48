package gateway

import (
	"bytes"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// These are the recorded requests that hold no conversation. Both of OpenAI's APIs have their routes, and Anthropic's
// has none.

// eachMediaRequest runs a test with each of an API's requests, and with its recorded reply behind the gateway.
func eachMediaRequest(t *testing.T, apiName string, test func(v *visit, x *testkit.Exchange, sent wireRequest)) {
	s := newSite(t, gateway.Options{})
	exchanges := accepted(t, apiName)
	for _, to := range apis {
		passed := 0
		for _, x := range exchanges {
			t.Run(x.ID+" to "+to.name, func(t *testing.T) {
				v := s.visit(t, serving(x))
				status := v.postMedia(x, withModel(x.Asked.Body, to.provider+":"+recordedModel(x)))
				if v.sent == nil {
					v.checkRefusal(chatAPI, x.Asked.Body, status)
					return
				}
				passed++
				if status != http.StatusOK {
					t.Fatalf("the status is %d: %.500s", status, v.replied)
				}
				test(v, x, v.lastSent())
			})
		}
		t.Logf("%d of %d passed to %s", passed, len(exchanges), to.name)
		if to != messagesAPI && passed < len(exchanges)-1 {
			t.Errorf("only %d of %d passed to %s", passed, len(exchanges), to.name)
		}
	}
}

// postMedia sends a form if the recording summarises one. It has no audio, so silence stands in.
func (v *visit) postMedia(x *testkit.Exchange, body jsonx.Value) int {
	v.Helper()
	_, route, _ := strings.Cut(x.Asked.Path, "/v")
	_, route, _ = strings.Cut(route, "/")
	if !body.Get("file").Present() {
		return v.post("/v1/"+route, nil, body)
	}

	var encoded bytes.Buffer
	form := multipart.NewWriter(&encoded)
	for name, values := range formFields(body) {
		for _, value := range values {
			check.NoError(v, form.WriteField(name, value))
		}
	}
	file, err := form.CreateFormFile("file", body.Get("file").Get("filename").Text())
	check.NoError(v, err)
	_, err = file.Write(testkit.Audio().Data)
	check.NoError(v, err)
	check.NoError(v, form.Close())
	return v.post("/v1/"+route, map[string]string{"Content-Type": form.FormDataContentType()}, encoded.Bytes())
}

// formFields returns a body's keys as a form has them, but for its files.
func formFields(body jsonx.Value) map[string][]string {
	fields := map[string][]string{}
	for name, value := range body.Without("file", "images").Members() {
		if value.Kind() != '[' {
			fields[name] = []string{value.TextOrRaw()}
		}
		for _, item := range value.Items() {
			fields[name] = append(fields[name], item.TextOrRaw())
		}
	}
	return fields
}

func (v *visit) formIn(sent wireRequest) *multipart.Form {
	v.Helper()
	_, params, err := mime.ParseMediaType(sent.header.Get("Content-Type"))
	check.NoError(v, err)
	form, err := multipart.NewReader(bytes.NewReader(sent.body), params["boundary"]).ReadForm(int64(len(sent.body)))
	check.NoError(v, err)
	return form
}

// checkKeptFields allows a form to have more than was recorded.
func (v *visit) checkKeptFields(recorded jsonx.Value, form *multipart.Form) {
	v.Helper()
	for name, want := range formFields(recorded) {
		check.Equal(v, name, form.Value[name], want)
	}
}

// checkKeptKeys allows a body to have more than was recorded.
func (v *visit) checkKeptKeys(recorded, sent jsonx.Value) {
	v.Helper()
	for _, d := range differences(v, recorded, sent) {
		if d.want != nil {
			v.Error(d)
		}
	}
}

// withInputAsList spells one text in one of the two ways that the API takes.
func withInputAsList(body jsonx.Value) jsonx.Value {
	input := body.Get("input")
	if input.Kind() == '[' {
		return body
	}
	return body.With("input", jsonx.Value("["+string(input)+"]"))
}

func TestRecordedEmbeddings(t *testing.T) {
	eachMediaRequest(t, "openai-embeddings", func(v *visit, x *testkit.Exchange, sent wireRequest) {
		// The vectors' encoding is between the gateway and each side.
		v.checkKeptKeys(withInputAsList(x.Asked.Body.Without("encoding_format")), withInputAsList(sent.body))

		vectors := 0
		for range jsonx.Value(v.replied).Get("data").Items() {
			vectors++
		}
		check.Equal(v, "vectors", vectors, x.Expect.Count)
	})
}

func TestRecordedImages(t *testing.T) {
	eachMediaRequest(t, "openai-images", func(v *visit, x *testkit.Exchange, sent wireRequest) {
		if sent.body.IsObject() {
			v.checkKeptKeys(x.Asked.Body, sent.body)
		} else {
			form := v.formIn(sent)
			v.checkKeptFields(x.Asked.Body, form)
			check.Equal(v, "fields with files", len(form.File), 1)
		}

		images := 0
		for range jsonx.Value(v.replied).Get("data").Items() {
			images++
		}
		check.Equal(v, "images", images, x.Expect.Images)
	})
}

func TestRecordedTranscriptions(t *testing.T) {
	eachMediaRequest(t, "openai-transcriptions", func(v *visit, x *testkit.Exchange, sent wireRequest) {
		form := v.formIn(sent)
		v.checkKeptFields(x.Asked.Body, form)
		check.Equal(v, "files", len(form.File["file"]), 1)

		reply := jsonx.Value(v.replied)
		if events := eventsIn(v.replied); events != nil {
			reply = events[len(events)-1].data
		}
		check.Equal(v, "text", reply.Get("text").Text(), x.Expect.Text)
	})
}
