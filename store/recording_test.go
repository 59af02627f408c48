package store_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

var errAnswerLost = errors.New("the connection broke")

// lossy connects to PostgreSQL. While it is armed, the next write is committed and then reported as failed.
type lossy struct {
	driver.Connector
	armed *atomic.Bool
}

type lossyConn struct {
	*stdlib.Conn
	armed *atomic.Bool
}

type lossyTx struct {
	driver.Tx
	armed *atomic.Bool
}

func (l lossy) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := l.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return lossyConn{conn.(*stdlib.Conn), l.armed}, nil
}

func (c lossyConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil || options.ReadOnly {
		return tx, err
	}
	return lossyTx{tx, c.armed}, nil
}

func (tx lossyTx) Commit() error {
	if err := tx.Tx.Commit(); err != nil {
		return err
	}
	wasArmed := tx.armed.Swap(false)
	if wasArmed {
		return errAnswerLost
	}
	return nil
}

func openLossy(t *testing.T) (*store.Store, *atomic.Bool) {
	config, err := pgx.ParseConfig(stores.Address(t, "postgres"))
	check.NoError(t, err)
	armed := new(atomic.Bool)
	never := func(error) bool { return false }
	isLost := func(err error) bool { return errors.Is(err, errAnswerLost) }
	db, err := storage.OpenPostgres(t.Context(), storage.Postgres{
		Pool:          sql.OpenDB(lossy{stdlib.GetConnector(*config), armed}),
		Driver:        storage.Driver{IsTransient: never, IsOutage: isLost},
		IsReadOnly:    never,
		IsLockTimeout: never,
	})
	check.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return storage.Bind(new(store.Store), db, storage.Scope{}), armed
}

func TestCommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	st, armed := openLossy(t)
	var late func()
	middleware := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		late = func() { _, _ = next(ctx, req, nil) }
		armed.Store(true)
		if req.Messages[len(req.Messages)-1].Text() == "Canned" {
			return &agx.Response{Messages: []agx.Message{agx.Assistant("Tin")}}, nil
		}
		return next(ctx, req, emit)
	}}
	script := agxtest.Script(agxtest.Reply{Text: "One"}, agxtest.Reply{Err: agx.KindQuota}, agxtest.Reply{Text: "Two"}, agxtest.Reply{Text: "Late"})
	client := script.Client().With(st.Recorder(), middleware)

	id := answer(t, client, saying("", "", "New")).Conversation
	_, err := client.Do(t.Context(), new(saying("", id, "Refused")))
	check.ErrorIs(t, err, agx.KindQuota)
	check.Lacks(t, err.Error(), "not stored")
	for _, text := range []string{"Canned", "Named"} {
		check.Equal(t, "conversation", answer(t, client, saying("", id, text)).Conversation, id)
	}
	armed.Store(true)
	late()

	c := only(t, st)
	check.Equal(t, "an answer is yet to be lost", armed.Load(), false)
	check.Equal(t, "messages", transcript(c.Messages), "New|One|Canned|Tin|Named|Two")
	check.Equal(t, "calls", statuses(c), "[completed failed completed completed]")
}

func TestCommitThatIsGivenUpForLostIsCountedOnce(t *testing.T) {
	store.SetPatience(t, 0)
	st, armed := openLossy(t)
	armed.Store(true)
	res, err := scripted(st, agxtest.Reply{Text: "One"}).Do(t.Context(), new(saying("", "", "New")))
	check.NoError(t, err)
	check.Equal(t, "warned", res.Warned(agx.WarnNotStored), true)
	awaitLedger(t, st)
	check.Equal(t, "calls in the ledger", rows(t, st, "agx_calls"), 1)
}

// openRun stores a run of a conversation that has not ended.
func openRun(t *testing.T, st *store.Store, id, status string) {
	t.Helper()
	check.NoError(t, storage.Of(st).Write(t.Context(), func(tx *storage.Tx) error {
		c, err := tx.Conversation(storage.Scope{}, id)
		if err == nil {
			tx.InsertRun(&storage.Run{ID: "run-" + id, Conversation: c.Seq, Status: status})
		}
		return err
	}))
}

func TestMessageToAConversationWithAnOpenRunIsRefused(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for _, status := range []string{storage.RunQueued, storage.RunRunning, storage.RunWaiting} {
			id := create(t, st, agx.User("Hi"))
			openRun(t, st, id, status)
			provider := agxtest.Script()
			_, err := provider.Client().With(st.Recorder()).Do(t.Context(), new(saying("", id, "More")))
			wantError(t, status, err, store.ErrConflict)
			wantError(t, status, err, agx.KindInvalidInput)
			check.Contains(t, err.Error(), "run-"+id, status)
			check.Equal(t, "calls", len(provider.Requests()), 0)
			wantError(t, status, st.Append(t.Context(), id, 1, agx.User("More")), store.ErrConflict)
		}

		id := create(t, st, agx.User("Hi"))
		openRun(t, st, id, "completed")
		check.Equal(t, "after the run", answer(t, scripted(st, agxtest.Reply{Text: "Yes"}), saying("", id, "More")).Conversation, id)
	})
}

func TestMessageThatRacesWithARunGoesToAFork(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for _, isNamed := range []bool{true, false} {
			ida := greeted(t, st, false, nil)
			req := agx.Request{Messages: append(ida.history, agx.User("More"))}
			if isNamed {
				req = saying("", ida.first, "More")
			}
			client := meanwhile(st, agxtest.Script(agxtest.Reply{Text: "Yes"}), func() { openRun(t, st, ida.first, storage.RunQueued) })
			c := load(t, st, answer(t, client, req).Conversation)
			check.Equal(t, "source", c.ForkedFrom, ida.first)
			check.Equal(t, "messages", transcript(c.Messages), "Morning|Welcome|More|Yes")
			check.Equal(t, "the source's messages", load(t, st, ida.first).Length, 2)
		}
	})
}

func TestCallIsKeptWhenMiddlewarePanicsAfterIt(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	buggy := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		_, _ = next(ctx, req, emit)
		panic("a bug")
	}
	defer func() {
		check.Equal(t, "the panic", fmt.Sprint(recover()), "a bug")
		check.Equal(t, "calls", rows(t, st, "agx_calls"), 1)
	}()
	client := agxtest.Script(agxtest.Reply{Text: "Yes"}).Client().With(st.Recorder(), agx.Middleware{Request: buggy})
	answer(t, client, saying("", "", "Hi"))
}

func TestCallStaysItsOwnersWhenTheConversationIsReplaced(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	acme := st.As("acme")
	id := create(t, acme, agx.User("a"), agx.Assistant("b"))
	shorter := export(t, st, id)
	check.NoError(t, st.Append(t.Context(), id, 2, agx.User("c"), agx.Assistant("d")))

	client := meanwhile(st, agxtest.Script(agxtest.Reply{Text: "Yes"}), func() {
		check.NoError(t, st.Delete(t.Context(), id))
		importAll(t, st, shorter)
	})
	res := answer(t, client, saying("", id, "e"))
	c := load(t, acme, res.Conversation)
	check.Equal(t, "its length", c.Length, 2)
	check.Equal(t, "its first message", c.Messages[0].Text(), "e")
}
