// Package protocoltest holds the checks that every codec's tests share.
package protocoltest

import (
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// FastPath describes a stream in which to try a decoder's fast path.
type FastPath struct {
	Codec protocol.Codec
	// Before and After are the events around the one under test.
	Before, After []string
	// Deltas are events in the servers' own spelling, which must take the fast path.
	Deltas []string
}

// Fuzz checks that the fast path reads an event as the general one does, or else does nothing.
func (s FastPath) Fuzz(f *testing.F) {
	for _, delta := range s.Deltas {
		s.eventsAround(func(d protocol.Decoder) {
			taken := d.(protocol.FastPath).TryFastPath([]byte(delta))
			check.Equal(f, "the fast path takes "+delta, taken, true)
		})
		f.Add([]byte(delta))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		taken := false
		fast := s.eventsAround(func(d protocol.Decoder) {
			taken = d.(protocol.FastPath).TryFastPath(slices.Clone(data))
		})
		general := s.eventsAround(func(d protocol.Decoder) {
			if !taken {
				return
			}
			if !jsonx.Value(data).Valid() {
				t.Fatalf("the fast path took %q, which is not JSON", data)
			}
			check.NoError(t, d.DecodeEvent(data))
		})
		check.Equal(t, "the fast path's events", fast, general)
	})
}

// eventsAround returns all that a reply yields when read does something between the events before and after.
func (s FastPath) eventsAround(read func(protocol.Decoder)) []agx.Event {
	var events []agx.Event
	reply := protocol.NewReply(&agx.Request{Stream: true}, &agx.ModelInfo{}, func(ev agx.Event, _ error) bool {
		ev.Part.CallID = "" // random, where the server gave none
		events = append(events, ev)
		return true
	})
	decoder := s.Codec.NewDecoder(reply)
	protocol.NewStream(reply, decoder)
	feed := func(texts []string) {
		for _, text := range texts {
			if err := decoder.DecodeEvent(jsonx.Value(text)); err != nil {
				events = append(events, agx.Event{Error: agx.AsError(err)})
			}
		}
	}
	feed(s.Before)
	read(decoder)
	feed(s.After)
	reply.Close(agx.StopEnd)
	return append(events, agx.Event{Response: &reply.Response})
}
