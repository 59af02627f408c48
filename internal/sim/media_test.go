package sim

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"image"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func decodeBase64(t *testing.T, text string) []byte {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(text)
	check.NoError(t, err)
	return data
}

// postForm sends one file and fields written as name=value.
func postForm(t *testing.T, path, field string, file upload, fields string) result {
	t.Helper()
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for pair := range strings.FieldsSeq(fields) {
		name, value, _ := strings.Cut(pair, "=")
		check.NoError(t, w.WriteField(name, value))
	}

	part, err := w.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(field, file.name)},
		"Content-Type":        {file.contentType},
	})
	check.NoError(t, err)
	_, err = part.Write(file.data)
	check.NoError(t, err)
	check.NoError(t, w.Close())

	return postWith(t, New(Options{}), path, http.Header{"Content-Type": {w.FormDataContentType()}}, body.String())
}

func TestEmbeddings(t *testing.T) {
	const input = `"dimensions":256,"input":["the red fox","A red fox!","tax law"]`
	s := New(Options{})
	data := ask(t, s, "/v1/embeddings", input).json(t).Get("data").Items()
	dot := func(a, b int) (sum float64) {
		for i, x := range data[a].Get("embedding").Items() {
			sum += x.Float(0) * data[b].Get("embedding").Items()[i].Float(0)
		}
		return sum
	}
	check.Equal(t, "length", fmt.Sprintf("%.3f", dot(0, 0)), "1.000")
	if dot(0, 1) < 0.5 || dot(0, 2) > 0.25 {
		t.Errorf("similarity is %v with shared words and %v without", dot(0, 1), dot(0, 2))
	}

	var vector [256]float32
	encoded := at(ask(t, s, "/v1/embeddings", input+`,"encoding_format":"base64"`).json(t), "data.0.embedding").Str()
	_, err := binary.Decode(decodeBase64(t, encoded), binary.LittleEndian, &vector)
	check.NoError(t, err)
	check.Equal(t, "last value", vector[255], float32(at(data[0], "embedding.255").Float(0)))

	checkRules(t, "/v1/embeddings", []rule{
		{`"dimensions":1,"input":["a"` + strings.Repeat(`,"a"`, 2047) + "]", ""},
		{`"input":["a"` + strings.Repeat(`,"a"`, 2048) + "]", "maximum length 2048"},
		{`"input":["a",""]`, "empty string"},
	})
}

func TestTranscriptions(t *testing.T) {
	transcribe := func(name, fields string) result {
		file := upload{name: name, contentType: "audio/wav", data: []byte("RIFF....WAVE")}
		return postForm(t, "/v1/audio/transcriptions", "file", file, fields)
	}
	const text = "This is a simulated transcription. The audio has 12 bytes."
	for format, start := range map[string]string{
		"json": `{"text":"` + text,
		"text": text,
		"srt":  "1\n00:00:00,000 --> 00:00:02,000\nThis",
		"vtt":  "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\nThis",
	} {
		got := transcribe("a.wav", "model=whisper-1 response_format="+format)
		check.Equal(t, "the start of "+format, clip(got.body, len(start)), start)
	}

	verbose := transcribe("a.wav", "model=any response_format=verbose_json timestamp_granularities[]=word timestamp_granularities[]=segment").json(t)
	check.Equal(t, "end", at(verbose, "segments.1.end").Int(0), 4)
	check.Equal(t, "word", at(verbose, "words.0.word").Str(), "This")

	diarized := transcribe("a.wav", "model=any response_format=diarized_json").json(t)
	check.Equal(t, "speaker", at(diarized, "segments.1.speaker").Str(), "B")

	streamed := transcribe("a.wav", "model=gpt-transcribe stream=true")
	check.Equal(t, "deltas", joined(t, streamed, deltaPlace{path: "delta"}), text)

	transcribe("blob", "model=any").wantRefusal(t, "Invalid file format")
	transcribe("a.mp3", "model=any").wantRefusal(t, "corrupted or unsupported")
	transcribe("a.wav", "model=gpt-transcribe response_format=srt").wantRefusal(t, "not compatible")
}

func TestImages(t *testing.T) {
	var picture []byte
	for _, format := range []string{"jpeg", "png"} {
		got := ask(t, New(Options{}), "/v1/images/generations", `"n":2,"size":"1536x1024","output_format":"`+format+`"`).json(t)
		picture = decodeBase64(t, at(got, "data.1.b64_json").Str())
		decoded, name, err := image.Decode(bytes.NewReader(picture))
		check.NoError(t, err)
		check.Equal(t, "format", name, format)
		check.Equal(t, "size", decoded.Bounds().Max, image.Pt(96, 64))
	}
	checkRules(t, "/v1/images/generations", []rule{{`"response_format":"url"`, "Unknown parameter"}, {`"size":"100x100"`, "Invalid size"}})

	const fields = "model=any prompt=Greener stream=true partial_images=1"
	source := upload{name: "a.png", contentType: "image/png", data: picture}
	edit := postForm(t, "/v1/images/edits", "image[]", source, fields)
	check.Equal(t, "events", joined(t, edit, deltaPlace{path: "type"}), "image_edit.partial_image"+"image_edit.completed")

	source.contentType = "application/octet-stream"
	postForm(t, "/v1/images/edits", "image", source, fields).wantRefusal(t, "unsupported mimetype")
}
