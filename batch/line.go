package batch

import (
	"iter"

	"github.com/agx-framework/agx"
)

// Line is one request of a batch, or the reason why a line of its input is none.
type Line struct {
	// Number is its place in the input, from 1. Each must be above the one before, and they may have gaps.
	Number int
	// File names the file that it was made from, or is empty.
	File string
	// Request may be of any type, but cannot continue a conversation or have a secret among its ProviderOptions, since
	// it is stored. It is not changed, though a file's Reader is read.
	Request *agx.Request
	// Err, if it is set, is the line's result, and nothing is sent for it.
	Err error
}

// Lines is the input of a batch. A fault in one line belongs in [Line.Err], and stops nothing else. An error beside a
// line says that the input as a whole cannot be read, and is the last thing that is yielded.
type Lines = iter.Seq2[Line, error]

// Requests returns lines numbered from 1.
func Requests(requests ...*agx.Request) Lines {
	return func(yield func(Line, error) bool) {
		for i, req := range requests {
			if !yield(Line{Number: i + 1, Request: req}, nil) {
				return
			}
		}
	}
}

// linesOf makes Lines of a function that passes each line to yield, until that returns false or it fails.
func linesOf(read func(yield func(Line) bool) error) Lines {
	return func(yield func(Line, error) bool) {
		err := read(func(line Line) bool { return yield(line, nil) })
		if err != nil {
			yield(Line{}, err)
		}
	}
}
