package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/postgres"
)

func ExampleOpen() {
	ctx := context.Background()
	st, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	report, err := st.As("customer-17").Usage(ctx, store.UsageQuery{By: []store.Grouping{store.ByModel}})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range report.Rows {
		fmt.Println(row.Model, row.Calls, row.USD)
	}
}
