package agx_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	tinyPDF  = "%PDF-1.4\n%%EOF\n"
	tinyWAV  = "RIFF\x26\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data\x02\x00\x00\x00\x00\x00"
	tinyWebM = "\x1a\x45\xdf\xa3\x9f\x42\x86\x81\x01\x42\x82\x84webm\x00\x00\x00\x00"
)

var tinyPNG = sync.OnceValue(func() string {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, 2, 2))) // a buffer takes everything
	return out.String()
})

func inBase64(content string) string { return base64.StdEncoding.EncodeToString([]byte(content)) }

func showing(files ...agx.File) agx.Request {
	return agx.Request{Messages: []agx.Message{agx.User("What is this?")}, Files: files}
}

func TestMislabelledFileGoesByItsBytes(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, showing(agx.File{Base64: inBase64(tinyPNG()), Name: "receipt.jpg", MediaType: "image/jpeg"}))
		wantWarnings(t, res.Warnings, agx.WarnMediaTypeCorrected)
		wantInOrder(t, r.lastBody(), "image/png", inBase64(tinyPNG()))

		res = w.succeed(t, r, showing(agx.File{Data: []byte("Access denied"), Name: "invoice.pdf", MediaType: "application/pdf"}))
		wantWarnings(t, res.Warnings, agx.WarnMediaTypeCorrected)
		wantInOrder(t, r.lastBody(), "Access denied")
	})
}

func TestEveryFormOfAFileGivesTheSameRequest(t *testing.T) {
	content := tinyPNG() + "\xff\xfe\xfb\xff"
	clean := inBase64(content)
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		w.succeed(t, r, showing(agx.File{Base64: clean}))
		want := r.lastBody()
		for name, file := range map[string]agx.File{
			"data URL":        {Base64: "data:image/png;base64," + clean},
			"data URL as url": {URL: "DATA:image/png;base64," + clean},
			"wrapped":         {Base64: clean[:20] + "\r\n" + clean[20:] + "\n"},
			"URL-safe":        {Base64: base64.RawURLEncoding.EncodeToString([]byte(content))},
			"bytes":           {Data: []byte(content)},
			"reader":          {Reader: strings.NewReader(content)},
		} {
			w.succeed(t, r, showing(file))
			check.Equal(t, name, r.lastBody(), want)
		}
	})
}

func TestUnsendableNewFileIsRefusedByName(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		err := w.fail(t, r, showing(agx.File{Base64: "not*base64", Name: "a.png"}), agx.KindInvalidInput)
		wantInOrder(t, err.Error(), "files[0]", `"a.png"`, "not base64")

		req := showing(agx.File{Data: []byte{0, 1, 2}, Name: "a.bin"})
		wantInOrder(t, w.fail(t, r, req, agx.KindUnsupported).Error(),
			"files[0]", `"a.bin"`, "does not take application/octet-stream", "byte order mark")
		req.Messages = append(req.Messages, agx.Assistant("It is"))
		wantInOrder(t, w.fail(t, r, req, agx.KindUnsupported).Error(), "files[0]", `"a.bin"`)
		check.Equal(t, "calls", r.calls(), 0)
	})
}

func TestImageLimitAppliesToTheBase64(t *testing.T) {
	r := newRig(t)
	photo := agx.File{Data: append([]byte(tinyPNG()), make([]byte, 8<<20)...), Name: "photo.png"}
	req := showing(photo)
	req.Model = onClaude
	_, err := r.Do(t.Context(), &req)
	if err == nil || r.calls() != 0 {
		t.Fatal("the photo was sent")
	}
	wantInOrder(t, err.Error(), `"photo.png"`, "limit of 10")
}

func TestUnsendableOldFileDoesNotEndTheConversation(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		broken := agx.Part{Type: agx.PartFile, FileURL: "data:application/pdf;base64,AAEC", Name: "a.pdf"}
		res := w.succeed(t, r, saying(turnOf(agx.RoleUser, broken), agx.Assistant("I see."), agx.User("Go on")))
		check.Equal(t, "warned", res.Warned(agx.WarnPartDropped), true)
		wantInOrder(t, r.lastBody(), "left out", "a.pdf", "Go on")
	})
}

func TestURLStandsInForBrokenBase64(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, showing(agx.File{Base64: "iVBOR...", URL: "https://example.com/a.png"}))
		wantWarnings(t, res.Warnings, agx.WarnFileURLUsed)
		wantInOrder(t, r.lastBody(), "https://example.com/a.png")
	})
}

func TestAudioIsUploadedUnderItsRealExtension(t *testing.T) {
	blob := &agx.File{Data: []byte(tinyWebM), Name: "blob", MediaType: "audio/webm;codecs=opus"}
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, agx.Request{File: blob, ResponseFormat: "srt"})
		wantInOrder(t, r.lastBody(), `filename="blob.webm"`)
		wantInOrder(t, res.Text(), "1\n", " --> ")
		check.Equal(t, "role", res.Messages[0].Role, agx.RoleUser)

		for _, kind := range []string{"text", "srt", "vtt"} {
			res = w.succeed(t, testkit.Client(t, testkit.Replying(200, "1984")), agx.Request{File: blob, ResponseFormat: kind})
			check.Equal(t, kind, res.Text(), "1984")
		}
	}, "openai:whisper-1", "openai-chat:whisper-1")
}
