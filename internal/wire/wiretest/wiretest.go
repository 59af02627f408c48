// Package wiretest holds a check that the adapters' own tests share.
package wiretest

import (
	"reflect"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

// Shortcut describes a decoder's quick path.
type Shortcut struct {
	Decoder func(*wire.Reply) wire.Decoder
	// Before and After are the events around the one under test.
	Before, After []string
	// Deltas are events in the servers' own spelling, which must take the quick path.
	Deltas []string
}

type shortcutter interface{ Shortcut(data []byte) bool }

// Fuzz checks that the quick path reads an event as the general one does, or else does nothing.
func (s Shortcut) Fuzz(f *testing.F) {
	for _, delta := range s.Deltas {
		s.events(func(d wire.Decoder) {
			if !d.(shortcutter).Shortcut([]byte(delta)) {
				f.Errorf("the quick path refuses %s", delta)
			}
		})
		f.Add([]byte(delta))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		taken := false
		quick := s.events(func(d wire.Decoder) { taken = d.(shortcutter).Shortcut(slices.Clone(data)) })
		general := s.events(func(d wire.Decoder) {
			if taken && (!jsonx.Value(data).Valid() || d.Event(data) != nil) {
				t.Fatal("the quick path took an event that the general one refuses")
			}
		})
		if !reflect.DeepEqual(quick, general) {
			t.Fatalf("the quick path gives\n%+v\nand the general one\n%+v", quick, general)
		}
	})
}

func (s Shortcut) events(read func(wire.Decoder)) (events []agx.Event) {
	reply := wire.NewReply(&agx.Request{Stream: true}, &agx.ModelInfo{}, func(ev agx.Event, _ error) bool {
		ev.Part.CallID = "" // random, where the server gave none
		events = append(events, ev)
		return true
	})
	reply.Start()
	decoder := s.Decoder(reply)
	feed := func(texts []string) {
		for _, text := range texts {
			if err := decoder.Event(jsonx.Value(text)); err != nil {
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
