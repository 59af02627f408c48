package batch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/store/sqlite"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "batch")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db"))
	if err != nil {
		log.Print(err)
		return
	}
	defer st.Close()

	client := agxtest.Script(agxtest.Reply{Text: "positive"}, agxtest.Reply{Text: "negative"}).Client()
	batches, _ := batch.NewRunner(batch.Options{Client: client, Store: st}) // it fails only with no store

	table := strings.NewReader("id,review\n1,Lovely\n2,Late, and cold\n3,Never again\n")
	template := &agx.Request{Messages: []agx.Message{agx.User("Positive or negative? {{review}}")}}
	in := batch.Input{Lines: batch.CSV(table, template), IdempotencyKey: "reviews"}
	b, err := batches.Run(ctx, in, batch.RunOptions{Concurrency: 1})
	if err != nil {
		log.Print(err)
		return
	}

	for result, err := range batches.Results(ctx, b.ID) {
		switch {
		case err != nil:
			log.Print(err)
		case result.Error != nil:
			fmt.Println(result.Line, result.Error.Message)
		default:
			fmt.Println(result.Line, result.Response.Text())
		}
	}
	// Output:
	// 2 positive
	// 3 the row has 3 cells, and the header 2; a cell with "," in it must be in quotes
	// 4 negative
}
