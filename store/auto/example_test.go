package auto_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx/store/auto"
)

func ExampleOpen() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "agx")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	// A program would take this from a flag or the environment, where it might also be a postgres:// URL.
	address := filepath.Join(folder, "agx.db")
	st, err := auto.Open(ctx, address)
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()
	fmt.Println(st.Ping(ctx))

	_, err = auto.Open(ctx, "mysql://127.0.0.1/agx")
	fmt.Println(err)
	// Output:
	// <nil>
	// invalid input: the store is a file path or a postgres:// URL
}
