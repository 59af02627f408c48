package worker_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/worker"
	"github.com/agx-framework/agx/workflow"
)

// tickLog notes whose run was started for which tick.
type tickLog struct {
	mu   sync.Mutex
	seen []string
}

func (l *tickLog) team() agent.Options {
	return withTeam("desk", agent.NewTool("act", "Acts", func(ctx context.Context, _ struct{}) (string, error) {
		call := agent.CallFrom(ctx)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.seen = append(l.seen, strings.TrimSpace(call.Values[worker.TickValue]+" "+call.Values["shop"]+" "+call.Owner))
		return "acted", nil
	}))
}

// take returns what has been noted since the last call.
func (l *tickLog) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := slices.Sorted(slices.Values(l.seen))
	l.seen = nil
	return seen
}

// onLog is a log that calls a function for each line with a message.
type onLog struct {
	message string
	call    func()
}

func (o onLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), `msg="`+o.message+`"`) {
		o.call()
	}
	return len(line), nil
}

func (o onLog) options() worker.Options {
	return worker.Options{Logger: slog.New(slog.NewTextHandler(o, nil))}
}

// yearly has had one tick that is still to be caught up with.
var yearly = worker.Schedule{Name: "report", Cron: "@yearly", Input: agent.Input{Prompt: "Go."}, CatchUp: 400 * 24 * time.Hour}

func (p *process) runs() []*agent.Run {
	p.t.Helper()
	runs, err := p.List(p.t.Context(), agent.Filter{})
	check.NoError(p.t, err)
	return runs
}

func TestScheduleStartsEachTickOnceAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts at midnight UTC
		var ticks tickLog
		st := stores.Open(t, stores.Address(t, "sqlite"))
		workFor := func(d time.Duration) []string {
			var stops []func()
			for range 2 {
				p := newProcessOn(t, st, ticks.team(), worker.Options{Sweep: never})
				check.NoError(t, p.worker.AddSchedule(worker.Schedule{
					Name:  "report",
					Cron:  "CRON_TZ=Asia/Kolkata 35,45 * * * *",
					Input: agent.Input{Prompt: "Go.", Values: map[string]string{"shop": "north"}},
					Owner: "ada",
				}))
				stops = append(stops, p.work(t.Context()))
			}
			time.Sleep(d)
			for _, stop := range stops {
				stop()
			}
			return ticks.take()
		}
		at := func(clock string) string { return "2000-01-01T" + clock + ":00+05:30 north ada" }

		check.Equal(t, "runs before the first tick", workFor(5*time.Minute-time.Second), nil)
		check.Equal(t, "runs just after it", workFor(2*time.Second), []string{at("05:35")})
		check.Equal(t, "runs after a restart", workFor(10*time.Minute), []string{at("05:45")})
		time.Sleep(2*time.Hour + 5*time.Minute)
		check.Equal(t, "runs five minutes after the last of four missed ticks", workFor(time.Second), []string{at("07:45")})
		time.Sleep(time.Hour + 6*time.Minute)
		check.Equal(t, "runs eleven minutes after a missed tick", workFor(time.Second), nil)
	})
}

func TestWorkersThatMeetAtATickStartOneRun(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var ticks tickLog
		var starts atomic.Int32
		log := onLog{"scheduled run", func() { starts.Add(1) }}
		var processes []*process
		for range 3 {
			p := newProcess(t, address, ticks.team(), log.options())
			check.NoError(t, p.worker.AddSchedule(yearly))
			processes = append(processes, p)
		}
		for _, p := range processes {
			p.work(t.Context())
		}
		eventually(t, "each worker to have seen to the tick", func() bool { return starts.Load() == 3 })

		runs := processes[0].runs()
		check.Equal(t, "runs", len(runs), 1)
		processes[0].await(runs[0].ID, agent.StatusCompleted)
		check.Equal(t, "ticks", ticks.take(), []string{fmt.Sprint(time.Now().UTC().Year(), "-01-01T00:00:00Z")})
	})
}

func TestTickIsTriedAgainAfterAnOutage(t *testing.T) {
	t.Parallel()
	var failures atomic.Int32
	log := onLog{"starting a scheduled run", func() { failures.Add(1) }}
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("desk"), log.options())
	p.exec(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER fail BEFORE INSERT ON agx_runs EXECUTE FUNCTION fail()`)
	check.NoError(t, p.worker.AddSchedule(yearly))
	p.work(t.Context())
	eventually(t, "the failure", func() bool { return failures.Load() > 0 })

	p.exec("DROP TRIGGER fail ON agx_runs")
	eventually(t, "the run", func() bool { return len(p.runs()) == 1 })
}

func TestBadScheduleIsRefusedWithItsCause(t *testing.T) {
	p := newProcess(t, stores.Address(t, "sqlite"), withTeam("desk"), worker.Options{})
	check.NoError(t, p.worker.AddSchedule(yearly))
	cron := func(expression string) func(*worker.Schedule) {
		return func(s *worker.Schedule) { s.Cron = expression }
	}
	for cause, spoil := range map[string]func(*worker.Schedule){
		"needs a name":          func(s *worker.Schedule) { s.Name = " " },
		"up to 200 bytes":       func(s *worker.Schedule) { s.Name = strings.Repeat("n", 201) },
		"already":               func(s *worker.Schedule) { s.Name = yearly.Name },
		`no team "dsek"`:        func(s *worker.Schedule) { s.Input.Team = "dsek" },
		"give a prompt":         func(s *worker.Schedule) { s.Input.Prompt = "" },
		"each tick has its own": func(s *worker.Schedule) { s.Input.IdempotencyKey = "once" },
		`cannot set "tick"`:     func(s *worker.Schedule) { s.Input.Values = map[string]string{"tick": ""} },
		"only one tick":         func(s *worker.Schedule) { s.Input.Files = []agx.File{{Reader: strings.NewReader("a")}} },
		"the least is a minute": func(s *worker.Schedule) { s.CatchUp = 10 },
		"it is empty":           cron(""),
		"5 fields":              cron("0 9 * * ? *"),
		"above maximum":         cron("0 24 * * *"),
		"never occurs":          cron("0 0 30 2 *"),
		"times of the clock":    cron("@every 5m"),
		"unknown time zone":     cron("CRON_TZ=Europe/Atlantis 0 9 * * *"),
		"zone must be named":    cron("CRON_TZ=Local 0 9 * * *"),
		"too long":              cron(strings.Repeat("1,", 1000) + "1 * * * *"),
	} {
		s := yearly
		s.Name = "another"
		spoil(&s)
		err := p.worker.AddSchedule(s)
		check.Contains(t, fmt.Sprint(err), cause)
		check.Equal(t, "the kind of error for: "+cause, agx.AsError(err).Kind, agx.KindInvalidInput)
	}
	check.Equal(t, "runs that the checks have left", len(p.runs()), 0)
}

func TestScheduleStartsAWorkflowWhoseInputFits(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		report := workflow.Define("report", func(w *workflow.Run, _ struct{}) (string, error) {
			return w.Value(worker.TickValue), nil
		})
		p := newProcess(t, address, agent.Options{Teams: []*agent.Team{report.Team()}}, worker.Options{})
		check.Contains(t, fmt.Sprint(p.worker.AddSchedule(yearly)), "does not fit the input of the workflow")
		withNoInput := yearly
		withNoInput.Input = agent.Input{}
		check.NoError(t, p.worker.AddSchedule(withNoInput))
		check.Equal(t, "runs before the worker runs", len(p.runs()), 0)

		p.work(t.Context())
		eventually(t, "the run", func() bool { return len(p.runs()) == 1 })
		check.Contains(t, p.await(p.runs()[0].ID, agent.StatusCompleted).Answer, "-01-01T00:00:00Z")
	})
}
