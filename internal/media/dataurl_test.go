package media_test

import (
	"bytes"
	"encoding/base64"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/media"
)

func FuzzDataURL(f *testing.F) {
	for _, repeats := range []int{0, 1, 2, 439, 1000} {
		f.Add(bytes.Repeat([]byte("\x00\xff\xfb\x10AGX"), repeats))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want := media.Join("image/png", base64.StdEncoding.EncodeToString(data))
		check.Equal(t, "the data URL", media.DataURL("image/png", data), want)
	})
}

func TestDataURLAllocatesOnce(t *testing.T) {
	data := make([]byte, 100_000)
	allocations := testing.AllocsPerRun(10, func() { media.DataURL(media.Binary, data) })
	check.Equal(t, "allocations", allocations, 1)
}
