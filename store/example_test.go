package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "agx")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	client := agxtest.Script(agxtest.Reply{Text: "Lisbon."}, agxtest.Reply{Text: "Madrid."}).Client()
	client = client.With(st.Recorder())

	id := ""
	for _, question := range []string{"The capital of Portugal?", "And of Spain?"} {
		res, err := client.Do(ctx, &agx.Request{Conversation: id, Messages: []agx.Message{agx.User(question)}})
		if err != nil {
			log.Fatal(err)
		}
		id = res.Conversation
	}

	c, err := st.Conversation(ctx, id)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range c.Messages {
		fmt.Printf("%s: %s\n", m.Role, m.Text())
	}
	fmt.Println(c.Totals.Calls, "calls,", c.Totals.Tokens(), "tokens")
	// Output:
	// user: The capital of Portugal?
	// assistant: Lisbon.
	// user: And of Spain?
	// assistant: Madrid.
	// 2 calls, 30 tokens
}

func ExampleStore_CreateKey() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "agx")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	key, secret, err := st.As("acme").CreateKey(ctx, store.Key{Models: []string{"claude-*"}, CapUSD: agx.Dollars(25)})
	if err != nil {
		log.Fatal(err)
	}
	// Give the secret to the client, which sends it as a bearer token. It cannot be had again.
	fmt.Println(key.Owner, key.Scopes, secret[:4])

	if err := st.RevokeKey(ctx, key.ID); err != nil {
		log.Fatal(err)
	}
	// Output: acme [call] agx_
}

func ExampleStore_ReplyCache() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "agx")
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(ctx, filepath.Join(folder, "cache.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	provider := agxtest.Script(agxtest.Reply{Text: "The Tagus."})
	client := provider.Client().With(st.ReplyCache(store.ReplyCacheOptions{TTL: time.Hour}))
	for range 2 {
		res, err := client.Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Name a river.")}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Text(), res.ReplyCacheHit)
	}
	// Output:
	// The Tagus. false
	// The Tagus. true
}
