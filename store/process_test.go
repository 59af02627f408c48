package store_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

// These variables make the test binary a writer.
const (
	writerAddress = "AGX_TEST_WRITER_ADDRESS"
	writerTurns   = "AGX_TEST_WRITER_TURNS"
)

func TestMain(m *testing.M) {
	if os.Getenv(writerAddress) == "" {
		m.Run()
		return
	}
	if err := write(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// question is long enough to be stored by its hash, which all writers share.
func question(turn int) string { return strings.Repeat(fmt.Sprintf("turn%d ", turn), 200) }

// write waits for its input to close, and then prints its conversation's id after each turn that is stored.
func write(ctx context.Context) error {
	turns, err := strconv.Atoi(os.Getenv(writerTurns))
	if err != nil {
		return err
	}
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	st, err := auto.Open(ctx, os.Getenv(writerAddress))
	if err != nil {
		return err
	}
	id := ""
	for turn := range turns {
		res, err := scripted(st, agxtest.Reply{Text: "Noted"}).Do(ctx, new(saying("", id, question(turn))))
		if err != nil {
			return err
		}
		if res.Warned(agx.WarnNotStored) {
			return fmt.Errorf("%v", res.Warnings)
		}
		id = res.Conversation
		fmt.Println(id)
	}
	return st.Close()
}

// writer is a process that runs write.
type writer struct {
	*exec.Cmd
	gate       io.Closer
	output     *bufio.Scanner
	complaints strings.Builder

	conversation string
	acknowledged int
}

func startWriter(t *testing.T, address string, turns int) *writer {
	t.Helper()
	self, err := os.Executable()
	check.NoError(t, err)
	w := &writer{Cmd: exec.CommandContext(t.Context(), self)}
	w.Env = append(os.Environ(), writerAddress+"="+address, fmt.Sprint(writerTurns, "=", turns))
	w.Stderr = &w.complaints
	w.gate, err = w.StdinPipe()
	check.NoError(t, err)
	output, err := w.StdoutPipe()
	check.NoError(t, err)
	check.NoError(t, w.Start())
	w.output = bufio.NewScanner(output)
	w.output.Scan()
	check.Equal(t, "the writer's first line", w.output.Text(), "ready")
	return w
}

func (w *writer) await(turns int) {
	for w.acknowledged < turns && w.output.Scan() {
		w.conversation = w.output.Text()
		w.acknowledged++
	}
}

// wantStored checks that every acknowledged turn is there, and that no turn is there in part.
func (w *writer) wantStored(t *testing.T, st *store.Store) {
	t.Helper()
	check.Equal(t, "the writer's errors", w.complaints.String(), "")
	if w.acknowledged == 0 {
		return
	}
	c := load(t, st, w.conversation)
	if len(c.Calls) < w.acknowledged || len(c.Messages) != 2*len(c.Calls) || c.Length != len(c.Messages) {
		t.Fatalf("%d turns were acknowledged; the store has %d calls and %d of %d messages", w.acknowledged, len(c.Calls), len(c.Messages), c.Length)
	}
	for turn := range c.Calls {
		check.Equal(t, "turn", transcript(c.Messages[2*turn:2*turn+2]), question(turn)+"|Noted")
	}
}

func TestTwelveProcessesWriteToOneNewStore(t *testing.T) {
	const processes, turns = 12, 15
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			writers := make([]*writer, processes)
			for i := range writers {
				writers[i] = startWriter(t, address, turns)
			}
			for _, w := range writers {
				w.gate.Close()
			}
			for _, w := range writers {
				w.await(turns)
				wantError(t, "the writer's exit", w.Wait(), nil)
			}
			st := stores.Open(t, address)
			for _, w := range writers {
				w.wantStored(t, st)
			}
			check.Equal(t, "messages", rows(t, st, "agx_messages"), 2*processes*turns)
			check.Equal(t, "found by search", len(listed(t, st, store.Filter{Search: "turn14"})), processes)
			check.Equal(t, "migrations", rows(t, st, "agx_migrations"), storage.Version)
		})
	}
}

func TestKilledWriterLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	const freshStores, killsEach, endless = 8, 25, 1 << 30
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(9, 9))
			acknowledged := 0
			for range freshStores {
				address := stores.Address(t, engine)
				var killed []*writer
				for kill := range killsEach {
					w := startWriter(t, address, endless)
					w.gate.Close()
					w.await(min(kill/3, random.IntN(4))) // the first few are killed while they make the tables
					time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
					check.NoError(t, w.Process.Kill())
					w.await(endless)
					_ = w.Wait() // it was killed
					killed = append(killed, w)
					acknowledged += w.acknowledged
				}
				// Only now is the store opened here, so that each writer had to recover it from the last.
				st := stores.Open(t, address)
				for _, w := range killed {
					w.wantStored(t, st)
				}
				all := listed(t, st, store.Filter{Limit: 1000})
				check.Equal(t, "exported", strings.Count(export(t, st), "\n"), len(all))
				wantIDs(t, "found by search", listed(t, st, store.Filter{Search: "turn0", Limit: 1000}), all...)
				if engine == "sqlite" {
					check.Equal(t, "damage", number(t, st, "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check <> 'ok'"), 0)
				}
				st.Close()
			}
			if acknowledged == 0 {
				t.Error("no write was acknowledged, so nothing was tested")
			}
		})
	}
}
