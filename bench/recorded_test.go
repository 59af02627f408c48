package main

import (
	"io"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestOnlyWhatBothReadIsTimed(t *testing.T) {
	recordings := []recording{{name: "easy"}, {name: "broken", endsInError: true}, {name: "hard"}, {name: "odd"}}
	ours := &rehearsal{misread: map[string]bool{"hard": true}}
	theirs := &rehearsal{misread: map[string]bool{"odd": true}}

	want := selection{timed: recordings[:1], endInError: 1, peerFails: 1}
	check.Equal(t, "selection", chooseRecordings(recordings, ours, theirs), want)
}

func TestReadingOfARecordingIsChecked(t *testing.T) {
	rec := recording{want: result{text: "Hello", arguments: `{"a":1}{}{"b":2}`}}
	check.NoError(t, rec.checkReading(result{text: "Hello", arguments: `{"a": 1}{"b": 2}`}, nil))
	check.ErrorIs(t, rec.checkReading(rec.want, io.ErrUnexpectedEOF), io.ErrUnexpectedEOF)
	for got, complaint := range map[result]string{
		{text: "Hell", arguments: rec.want.arguments}: "the text is Hell,",
		{text: "Hello", arguments: `{"a":1}`}:         "the JSON of the tool calls",
		{text: "Hello", arguments: `{"a":1}{"b":`}:    "the JSON of the tool calls",
	} {
		wantComplaint(t, rec.checkReading(got, nil), complaint)
	}

	broken := recording{endsInError: true}
	check.NoError(t, broken.checkReading(result{}, io.ErrUnexpectedEOF))
	wantComplaint(t, broken.checkReading(result{}, nil), "unnoticed")
}
