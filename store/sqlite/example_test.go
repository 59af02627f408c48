package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

func ExampleOpen() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "agx")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db")) // "" opens the user's own store
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	if _, err := st.Create(ctx, agx.User("Lunch at the café")); err != nil {
		log.Fatal(err)
	}
	page, err := st.List(ctx, store.Filter{Search: "cafe"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(page.Conversations[0].Title)
	// Output: Lunch at the café
}
