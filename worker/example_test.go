package worker_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/store/sqlite"
	"github.com/agx-framework/agx/worker"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, drain := context.WithCancel(context.Background())
	folder, err := os.MkdirTemp("", "agx")
	check(err)
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db"))
	check(err)
	defer st.Close()
	runner, err := agent.NewRunner(agent.Options{
		Store: st, Client: agxtest.Script(agxtest.Reply{Text: "Filed."}).Client(),
		Teams: []*agent.Team{{Name: "expenses", Agents: []*agent.Agent{{Model: "script"}}}},
	})
	check(err)

	w, err := worker.New(ctx, runner, worker.Options{Logger: slog.New(slog.DiscardHandler)})
	check(err)
	drained := make(chan error)
	go func() { drained <- w.Run(ctx) }()

	run, err := runner.Start(ctx, agent.Input{Prompt: "File this lunch."})
	check(err)
	for ev, err := range runner.Events(ctx, run.ID, 0) {
		check(err)
		if ev.Name == agent.RunEnded {
			fmt.Println(ev.Status)
		}
	}
	drain()
	check(<-drained)
	// Output: completed
}
