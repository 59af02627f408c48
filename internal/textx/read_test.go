package textx

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agx-framework/agx/internal/check"
)

func TestReadAtMost(t *testing.T) {
	const head = "head"
	for _, size := range []int{0, 1, minPiece - 1, minPiece, minPiece + 1, 20_000} {
		text := strings.Repeat("0123456", size)[:size]
		total := len(head) + size

		got, err := ReadAtMost([]byte(head), iotest.HalfReader(strings.NewReader(text)), total)
		check.NoError(t, err)
		check.Equal(t, "what was read", string(got), head+text)

		_, err = ReadAtMost([]byte(head), strings.NewReader(text), total-1)
		check.ErrorIs(t, err, ErrTooLong)
	}
}

func TestReadAtMostReturnsTheReadersError(t *testing.T) {
	_, err := ReadAtMost(nil, iotest.ErrReader(io.ErrUnexpectedEOF), 10)
	check.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
