package textx

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLong reports input over the limit of [ReadAtMost].
var ErrTooLong = errors.New("the input is too long")

// Each piece that ReadAtMost allocates is as large as all before it, within these bounds.
const (
	minPiece = 512
	maxPiece = 4 << 20
)

// ReadAtMost returns head followed by the rest of r. It returns [ErrTooLong] if together they have more than limit
// bytes, and any error of r as it is. It does not close r.
//
// head may be nil. Its spare capacity is read into first, so the result may share its memory. Further input is kept in
// pieces that are joined only at the end, so refusing an input takes little more memory than the limit.
func ReadAtMost(head []byte, r io.Reader, limit int) ([]byte, error) {
	var filled [][]byte
	piece := head
	total := len(head)
	for {
		if len(piece) == cap(piece) {
			if len(piece) > 0 {
				filled = append(filled, piece)
			}
			piece = make([]byte, 0, min(total+minPiece, maxPiece))
		}

		n, err := r.Read(piece[len(piece):cap(piece)])
		piece = piece[:len(piece)+n]
		total += n

		switch {
		case total > limit:
			return nil, ErrTooLong
		case errors.Is(err, io.EOF) && filled == nil:
			return piece, nil
		case errors.Is(err, io.EOF):
			return bytes.Join(append(filled, piece), nil), nil
		case err != nil:
			return nil, err
		}
	}
}
