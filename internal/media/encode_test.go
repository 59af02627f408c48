package media

import (
	"bytes"
	"encoding/base64"
	"testing"
)

func FuzzDataURL(f *testing.F) {
	for _, repeats := range []int{0, 1, 2, 439, 1000} {
		f.Add(bytes.Repeat([]byte("\x00\xff\xfb\x10AGX"), repeats))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, want := DataURL("image/png", data), Join("image/png", base64.StdEncoding.EncodeToString(data)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
