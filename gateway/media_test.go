package gateway

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"mime"
	"mime/multipart"
	"net/http"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	embeddingModel = "text-embedding-3-small"
	speechModel    = "gpt-transcribe"
	imageModel     = "gpt-image-2"

	embeddingsPath     = "/v1/embeddings"
	transcriptionsPath = "/v1/audio/transcriptions"
	generationsPath    = "/v1/images/generations"
	editsPath          = "/v1/images/edits"
)

var (
	picture       = string(testkit.PNG(testkit.Noise(4, 4, 1)))
	pictureBase64 = base64.StdEncoding.EncodeToString([]byte(picture))
	pictureURL    = `{"image_url":"data:image/png;base64,` + pictureBase64 + `"}`
	audio         = string(testkit.Audio().Data)
)

func transcription(more ...field) []field {
	return append([]field{{"model", speechModel}, {"@file", audio}}, more...)
}

func edit(more ...field) []field {
	return append([]field{{"model", imageModel}, {"prompt", "Add a hat"}}, more...)
}

func embedding(more string) string { return `{"model":"` + embeddingModel + `",` + more + "}" }

func imageRequest(more string) string {
	return `{"model":"` + imageModel + `","prompt":"A cat",` + more + "}"
}

// form returns a request's fields, and the number of files under each name.
func (w wire) form(t *testing.T) (values map[string][]string, files map[string]int) {
	t.Helper()
	_, params, err := mime.ParseMediaType(w.header.Get("Content-Type"))
	check.NoError(t, err)
	form, err := multipart.NewReader(bytes.NewReader(w.body), params["boundary"]).ReadForm(1 << 20)
	check.NoError(t, err)
	files = map[string]int{}
	for name, headers := range form.File {
		files[name] = len(headers)
	}
	return form.Value, files
}

func TestEmbeddingsAreTheSameInBothFormats(t *testing.T) {
	r := newRig(t)
	const input = `"input":["one","two"],"dimensions":4`
	floats := r.post(embeddingsPath, embedding(input)).ok()
	packed := r.post(embeddingsPath, embedding(input+`,"encoding_format":"base64"`)).ok()
	check.Equal(t, "keys", keysOf(floats.body), []string{"object", "data", "model", "usage"})
	check.Equal(t, "indexes", each(itemsOf(floats.body.Get("data")), "index"), []string{"0", "1"})
	check.Equal(t, "usage", floats.at("usage"), `{"prompt_tokens":2,"total_tokens":2}`)

	var want []float32
	check.NoError(t, json.Unmarshal(valueAt(floats.body, "data.1.embedding"), &want))
	data, err := base64.StdEncoding.DecodeString(packed.at("data.1.embedding"))
	check.NoError(t, err)
	got := make([]float32, 4)
	_, err = binary.Decode(data, binary.LittleEndian, got)
	check.NoError(t, err)
	check.Equal(t, "the second vector", got, want)
}

func TestUnknownKeysOfAnEmbeddingGoOn(t *testing.T) {
	r := newRig(t)
	r.provider.script(replying(http.StatusOK, `{"data":[{"index":0,"embedding":[0.5]}]}`))
	res := r.post(embeddingsPath, embedding(`"input":"one","input_type":"query","user":"ann"`)).ok()
	check.Equal(t, "the vector", res.at("data.0.embedding"), "[0.5]")
	check.Contains(t, r.provider.last(t).body, `"input_type":"query"`, `"user":"ann"`)
}

func TestATranscriptComesInTheFormatThatWasAskedFor(t *testing.T) {
	r := newRig(t)
	const subtitles = "1\n00:00:00,000 --> 00:00:01,000\nHello.\n\n"
	cases := []struct{ format, body, contentType string }{
		{"json", `{"text":"Hello.","usage":{"type":"duration","seconds":1}}`, jsonType},
		{"text", "Hello.\n", "text/plain; charset=utf-8"},
		{"srt", subtitles, "text/plain; charset=utf-8"},
		{"verbose_json", `{"text":"Hello.","duration":1.5,"words":[{"word":"Hello","start":0,"end":1}]}`, jsonType},
	}
	for _, c := range cases {
		r.provider.script(replying(http.StatusOK, c.body))
		res := r.postForm(transcriptionsPath, transcription(field{"response_format", c.format})...).ok()
		check.Equal(t, c.format, string(res.body), c.body)
		check.Equal(t, "Content-Type", res.header.Get("Content-Type"), c.contentType)
	}
}

func TestATranscriptionsSettingsGoOn(t *testing.T) {
	r := newRig(t)
	settings := []field{
		{"model", "openai-chat:whisper"}, {"language", "en"}, {"prompt", "42"}, {"temperature", "0.2"},
		{"response_format", "verbose_json"}, {"chunking_strategy[type]", "server_vad"},
		{"timestamp_granularities[]", "word"}, {"timestamp_granularities[]", "segment"},
	}
	const reply = `{"text":"Hi.","words":[{"word":"Hi","start":0,"end":1}],"segments":[{"id":0,"text":"Hi."}]}`
	r.provider.script(replying(http.StatusOK, reply))
	res := r.postForm(transcriptionsPath, append(settings, field{"@file", audio})...).ok()
	check.Equal(t, "the reply", string(res.body), reply)

	want := map[string][]string{"model": {"whisper"}}
	for _, setting := range settings[1:] {
		want[setting.name] = append(want[setting.name], setting.value)
	}
	values, files := r.provider.last(t).form(t)
	check.Equal(t, "fields", values, want)
	check.Equal(t, "files", files, map[string]int{"file": 1})
}

func TestAStreamedTranscriptsDeltasAddUp(t *testing.T) {
	r := newRig(t)
	want := r.postForm(transcriptionsPath, transcription()...).ok().at("text")
	events := r.postForm(transcriptionsPath, transcription(field{"stream", "true"})...).ok().events()
	text := ""
	for _, ev := range events[:len(events)-1] {
		check.Equal(t, "type", at(ev, "type"), "transcript.text.delta")
		text += at(ev, "delta")
	}
	check.Equal(t, "the deltas", text, want)
	last := events[len(events)-1]
	check.Equal(t, "the last event", []string{at(last, "type"), at(last, "text")}, []string{"transcript.text.done", want})
	check.Contains(t, last, `"usage"`)

	r.provider.sim.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 1, Message: "It broke."})
	broken := r.postForm(transcriptionsPath, transcription(field{"stream", "true"})...).ok()
	check.Contains(t, broken.body, `"error":{"message":`, "It broke.")
	check.Lacks(t, broken.body, "transcript.text.done")
}

func TestImagesAreGeneratedWithTheClientsSettings(t *testing.T) {
	r := newRig(t)
	const settings = `"n":2,"size":"1024x1024","quality":"low","background":"opaque"`
	res := r.post(generationsPath, imageRequest(settings)).ok()
	images := each(itemsOf(res.body.Get("data")), "b64_json")
	check.Equal(t, "images", len(images), 2)
	check.Equal(t, "the start of a PNG", images[1][:8], pictureBase64[:8])
	check.Contains(t, res.body, `"usage"`, `"created"`)
	check.Contains(t, r.provider.last(t).body, settings)
}

func TestAnEditTakesItsImagesFromAFormOrFromJSON(t *testing.T) {
	r := newRig(t)
	send := map[string]func() *result{
		"form": func() *result {
			images := []field{{"@image[]", picture}, {"@image[]", picture}, {"@mask", picture}}
			return r.postForm(editsPath, edit(append(images, field{"n", "1"}, field{"background", "opaque"})...)...)
		},
		"JSON": func() *result {
			images := `"images":[` + pictureURL + "," + pictureURL + `],"mask":` + pictureURL
			return r.post(editsPath, imageRequest(images+`,"n":1,"background":"opaque"`))
		},
	}
	for name, edit := range send {
		r.provider.script(replying(http.StatusOK, `{"created":1,"data":[{"b64_json":"`+pictureBase64+`"}]}`))
		check.Equal(t, name+": the image", edit().ok().at("data.0.b64_json"), pictureBase64)
		sent := r.provider.last(t)
		values, files := sent.form(t)
		check.Equal(t, name+": path", sent.path, editsPath)
		check.Equal(t, name+": files", files, map[string]int{"image[]": 2, "mask": 1})
		check.Equal(t, name+": settings", append(values["n"], values["background"]...), []string{"1", "opaque"})
	}
}

func TestAStreamOfImagesHasAnEventForEach(t *testing.T) {
	r := newRig(t)
	res := r.post(generationsPath, imageRequest(`"n":2,"stream":true,"partial_images":2`)).ok()
	const made = "image_generation.completed"
	check.Equal(t, "events", each(res.events(), "type"), []string{made, made})
	check.Contains(t, res.events()[0], `"b64_json":"iVBOR`, `"output_format":"png"`, `"usage"`)
	check.Contains(t, res.warnings(), `"path":"partial_images"`)

	res = r.postForm(editsPath, edit(field{"@image", picture}, field{"stream", "true"})...).ok()
	check.Equal(t, "an edit's events", each(res.events(), "type"), []string{"image_edit.completed"})
	check.Equal(t, "an edit's warnings", res.warnings(), "")
}

func TestBadMediaInputNamesTheFieldInTheClientsTerms(t *testing.T) {
	r := newRig(t)
	bodies := []struct{ path, body, field string }{
		{embeddingsPath, `{"input":"one"}`, "model"},
		{embeddingsPath, embedding(`"input":[]`), "input"},
		{embeddingsPath, embedding(`"input":["one",""]`), "input[1]"},
		{embeddingsPath, embedding(`"input":[[1,2]]`), "input"},
		{embeddingsPath, embedding(`"input":"one","encoding_format":"int8"`), "encoding_format"},
		{embeddingsPath, embedding(`"input":"one","dimensions":-1`), "dimensions"},
		{embeddingsPath, `{"model":"` + claudeModel + `","input":"one"}`, "model"},
		{generationsPath, `{"model":"` + claudeModel + `","prompt":"A cat"}`, "model"},
		{generationsPath, `{"model":"` + imageModel + `","prompt":" "}`, "prompt"},
		{generationsPath, imageRequest(`"n":500`), "n"},
		{generationsPath, imageRequest(`"mask":` + pictureURL), "mask"},
		{editsPath, imageRequest(`"images":[]`), "images"},
		{editsPath, imageRequest(`"images":[{"file_id":"file-1"}]`), "images[0]"},
		{editsPath, imageRequest(`"images":[` + pictureURL + `,{"image_url":"data:image/png;base64,!"}]`), "images[1]"},
		{editsPath, imageRequest(`"images":[` + pictureURL + `],"mask":{"image_url":"data:image/png;base64,"}`), "mask"},
	}
	for _, c := range bodies {
		t.Run(c.field, func(t *testing.T) { checkNames(t, r.in(t).post(c.path, c.body), false, c.field) })
	}

	forms := []struct {
		path   string
		fields []field
		field  string
	}{
		{transcriptionsPath, []field{{"model", speechModel}}, "file"},
		{transcriptionsPath, []field{{"model", speechModel}, {"@file", ""}}, "file"},
		{transcriptionsPath, []field{{"model", speechModel}, {"@file", picture}}, "file"},
		{transcriptionsPath, []field{{"model", claudeModel}, {"@file", audio}}, "model"},
		{transcriptionsPath, transcription(field{"temperature", "warm"}), "temperature"},
		{transcriptionsPath, transcription(field{"response_format", "poem"}), "response_format"},
		{transcriptionsPath, transcription(field{"@notes", "text"}), "notes"},
		{editsPath, edit(), "image"},
		{editsPath, edit(field{"@image", "text"}), "image"},
		{editsPath, edit(field{"@image", picture}, field{"@image", ""}), "image[1]"},
		{editsPath, edit(field{"@image", picture}, field{"@mask", ""}), "mask"},
		{editsPath, edit(field{"@image", picture}, field{"@mask", picture}, field{"@mask", picture}), "mask"},
		{editsPath, edit(field{"@image", picture}, field{"images", "more"}), "images"},
	}
	for _, c := range forms {
		t.Run(c.field, func(t *testing.T) { checkNames(t, r.in(t).postForm(c.path, c.fields...), false, c.field) })
	}
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func TestNoSpellingGetsRoundTheGuardsOfMedia(t *testing.T) {
	r := newRig(t)
	for _, member := range []string{
		`"Model":"OPERATORS"`, `"models":["OPERATORS"]`, `"file_id":"OPERATORS"`, `"image":{"file_id":"OPERATORS"}`,
	} {
		r.post(embeddingsPath, embedding(`"input":"one",`+member)).refused(http.StatusBadRequest, false)
		r.post(generationsPath, imageRequest(member)).refused(http.StatusBadRequest, false)
	}
	for _, name := range []string{
		"model", "model[]", "model[][]", "model[0]", "MODEL", "model ",
		"file_id", "File-Id", "images[0][file_id]", "api_base",
	} {
		extra := field{name, guardedMark}
		r.postForm(transcriptionsPath, transcription(extra)...).refused(http.StatusBadRequest, false)
		r.postForm(editsPath, edit(field{"@image", picture}, extra)...).refused(http.StatusBadRequest, false)
		body := imageRequest(`"images":[` + pictureURL + "]," + quote(name) + `:"a"`)
		r.post(editsPath, body).refused(http.StatusBadRequest, false)
	}
	check.Equal(t, "requests", len(r.provider.take()), 0)
}
