package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

// withStore gives work a store in a new folder.
func withStore(work func(st *store.Store, folder string)) {
	folder := must(os.MkdirTemp("", "agx-bench"))
	defer os.RemoveAll(folder)
	st := must(sqlite.Open(ctx, filepath.Join(folder, "agx.db")))
	defer st.Close()
	work(st, folder)
}

func exportSize(st *store.Store) int {
	var out bytes.Buffer
	must(0, st.Export(ctx, &out))
	return out.Len()
}

// bareCommit returns one durable transaction that inserts a row of the given size, with the store's driver and settings.
func bareCommit(folder string, size int) (commit func(), closeDB func()) {
	db := must(sql.Open("sqlite", filepath.Join(folder, "bare.db")+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"))
	must(db.Exec("CREATE TABLE rows (id INTEGER PRIMARY KEY, body BLOB)"))
	body := []byte(prose(size))
	return func() {
		tx := must(db.Begin())
		must(tx.Exec("INSERT INTO rows (body) VALUES (?)", body))
		must(0, tx.Commit())
	}, func() { db.Close() }
}

// measureRecording takes the cost of recording as a recorded call less the same call unrecorded.
func measureRecording(s *score, rounds int) {
	withStore(func(st *store.Store, folder string) {
		j, want := smallCall(10)
		plain := newAGX(responses, &replay{bodies: replies(responses, j, want, 0)})
		ask := func(client *agx.Client) func() {
			return checked("agx", func() (result, error) {
				return agxResult(client.Do(ctx, &agx.Request{Model: openAIModel, Messages: agxMessages(j.turns)}))
			}, want)
		}
		recorded := ask(plain.With(st.Recorder()))
		recorded()
		commit, closeDB := bareCommit(folder, exportSize(st))
		defer closeDB()
		f := interleave(rounds, repeat(256, recorded), repeat(256, ask(plain)), repeat(256, commit))
		reportDurable(s, (f[0].time-f[1].time)/256, f[2].time/256, 1)
	})
}

// repeat makes a round long enough to hold its share of checkpoints and of indexing.
func repeat(n int, work func()) func() {
	return func() {
		for range n {
			work()
		}
	}
}

func reportDurable(s *score, ours, bare time.Duration, commits int) {
	fmt.Printf("  agx %s for %d commits; a bare commit %s\n", ours.Round(time.Microsecond), commits, bare.Round(time.Microsecond))
	s.atMost("times the bare commits", float64(ours)/float64(bare)/float64(commits), 2)
}

// measureStep runs an agent whose every step is a model call and a tool. That needs
// two commits: the reply with the tool's start, and then its result.
func measureStep(s *score, rounds int) {
	const steps = 40
	withStore(func(st *store.Store, folder string) {
		transport := &replay{}
		for i := range steps - 1 {
			transport.bodies = append(transport.bodies, fmt.Appendf(nil, `{"id":"resp_1","model":"gpt-5.2","status":"completed","usage":{"input_tokens":90,"output_tokens":9},`+
				`"output":[{"type":"function_call","call_id":"call_%d","name":"look_up","arguments":"{\"page\":%[1]d}"}]}`, i))
		}
		transport.bodies = append(transport.bodies, replies(responses, job{}, result{text: "Done."}, 0)...)
		lookUp := agent.NewTool("look_up", "Reads a page", func(context.Context, struct {
			Page int `json:"page"`
		}) (string, error) {
			return prose(200), nil
		})
		team := &agent.Team{Agents: []*agent.Agent{{Model: openAIModel, Tools: []*agent.Tool{lookUp}}}}
		runner := must(agent.NewRunner(agent.Options{Client: newAGX(responses, transport), Store: st, Teams: []*agent.Team{team}}))
		run := func() {
			if r := must(runner.Run(ctx, agent.Input{Prompt: "Read it all."})); r.Steps != steps || r.Answer != "Done." {
				log.Fatalf("the run ended with %+v", r)
			}
		}
		run()
		commit, closeDB := bareCommit(folder, exportSize(st)/steps/2)
		defer closeDB()
		f := interleave(rounds, repeat(4, run), repeat(256, commit))
		reportDurable(s, f[0].time/4/steps, f[1].time/256, 2)
	})
}
