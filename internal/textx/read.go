package textx

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLong reports input over ReadAtMost's limit.
var ErrTooLong = errors.New("the input is too long")

// ReadAtMost reads to the end, after the bytes in head and into its spare room.
// It joins its pieces only once the input is known to fit, so refusing one takes no more memory than the limit.
func ReadAtMost(head []byte, r io.Reader, limit int) ([]byte, error) {
	var full [][]byte
	for size := len(head); ; {
		if len(head) == cap(head) {
			if len(head) > 0 {
				full = append(full, head)
			}
			head = make([]byte, 0, min(size+512, 4<<20))
		}
		n, err := r.Read(head[len(head):cap(head)])
		head, size = head[:len(head)+n], size+n
		switch {
		case size > limit:
			return nil, ErrTooLong
		case errors.Is(err, io.EOF) && full == nil:
			return head, nil
		case errors.Is(err, io.EOF):
			return bytes.Join(append(full, head), nil), nil
		case err != nil:
			return nil, err
		}
	}
}
