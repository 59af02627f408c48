package textx

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadAtMost(t *testing.T) {
	for _, size := range []int{0, 1, 511, 512, 513, 20_000} {
		text := strings.Repeat("0123456", size)[:size]
		got, err := ReadAtMost([]byte("head"), iotest.HalfReader(strings.NewReader(text)), size+4)
		if err != nil || string(got) != "head"+text {
			t.Errorf("%d bytes: got %d, %v", size, len(got), err)
		}
		if _, err := ReadAtMost([]byte("head"), strings.NewReader(text), size+3); !errors.Is(err, ErrTooLong) {
			t.Errorf("%d bytes over the limit: got %v", size, err)
		}
	}
	if _, err := ReadAtMost(nil, iotest.ErrReader(io.ErrUnexpectedEOF), 10); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
