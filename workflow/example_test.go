package workflow_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store/sqlite"
	"github.com/agx-framework/agx/workflow"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	refund := workflow.Define("refund", func(w *workflow.Run, cents int) (string, error) {
		approved, err := workflow.Await[bool](w, "manager", 72*time.Hour, workflow.Show(cents))
		if err != nil || !approved {
			return "Not paid.", err
		}
		return workflow.Step(w, "pay", func(context.Context) (string, error) {
			return fmt.Sprintf("Paid %d cents.", cents), nil
		})
	})

	ctx := context.Background()
	folder := must(os.MkdirTemp("", "agx"))
	defer os.RemoveAll(folder)
	st := must(sqlite.Open(ctx, filepath.Join(folder, "agx.db")))
	defer st.Close()
	runner := must(agent.NewRunner(agent.Options{Store: st, Teams: []*agent.Team{refund.Team()}}))

	run := must(refund.Run(ctx, runner, 4250, agent.Input{}))
	fmt.Println(run.Status, run.Waiting[0].Call, string(run.Waiting[0].Arguments))

	// The rest may come days later, and in another process.
	must(runner.Decide(ctx, run.ID, agent.Decision{Call: "manager", Action: agent.Approve}))
	run = must(runner.Resume(ctx, run.ID, agent.ResumeOptions{}))
	fmt.Println(must(refund.Result(run)))
	// Output:
	// waiting manager {"value":4250}
	// Paid 4250 cents.
}
