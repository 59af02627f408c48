package agent

// job is a request to a model, a tool's run, or a chore.
type job struct {
	work work
	// land takes it out of the driver's set of those in flight.
	land func()
}

// chore names a job that only asks the user's code, or makes a crew ready.
type chore struct {
	kind choreKind
	// about is the first id of a call, or the id of a message.
	about string
}

type choreKind int

const (
	choreGuard    choreKind = iota // the input guards check a message
	choreHook                      // a tool's hook is asked about a call that has no job of its own
	choreRoster                    // the team that a call has started is made ready
	choreWorkflow                  // a workflow's function is slow to come to its next step
)

// work is what a job does on its own goroutine. It is made by the driver's, with copies of all that it needs.
type work func() report

// report is what a job comes back with.
type report struct {
	// fact is what to record. It is nil for a tool that was abandoned, which stays started with no outcome.
	fact *entry
	// ending, if it is set, says why the run must end.
	ending *entry
	// member, if it is set, is the agent with the tools that its turn was offered.
	member *member
	// roster, if it is set, is that of a crew.
	roster *roster
	// before holds more facts: what came of making a roster, or the calls behind a step's result.
	before []*entry
	// crew is the id of the roster's or the member's crew.
	crew string
	job  job
}

// planJob counts a job as in flight at once, so that planning sees it, though it starts only after the next commit.
func planJob[K comparable](d *driver, inFlight map[K]bool, key K, do work) {
	inFlight[key] = true
	d.planned = append(d.planned, job{work: do, land: func() { delete(inFlight, key) }})
}

// planChore plans a chore, unless it is in flight.
func (d *driver) planChore(key chore, prepare func() work) {
	if !d.choresInFlight[key] {
		planJob(d, d.choresInFlight, key, prepare())
	}
}

func (d *driver) startJobs() {
	for _, j := range d.planned {
		go func() { d.reports <- j.run() }()
	}
	d.planned = nil
}

// abandonJobs forgets the planned jobs, whose entries were not committed.
func (d *driver) abandonJobs() {
	for _, j := range d.planned {
		j.land()
	}
	d.planned = nil
}

// run is the last guard against a panic, which on this goroutine would end the process.
func (j job) run() report {
	var r report
	err := panicIn(func() { r = j.work() })
	if err != nil {
		r = report{ending: failedIn(ReasonPanic, err.Error())}
	}
	r.job = j
	return r
}

// receive takes a job's report, on the driver's goroutine.
func (d *driver) receive(r report) {
	r.job.land()
	d.take(r)
}

// receiveReady takes the reports that are waiting, so that one commit serves them all.
func (d *driver) receiveReady() {
	for {
		select {
		case r := <-d.reports:
			d.receive(r)
		default:
			return
		}
	}
}

func (d *driver) take(r report) {
	if r.ending != nil && r.ending.Reason == ReasonModel {
		r.ending.mayPass = r.ending.mayPass || mayPass(r.ending.Error, r.fact.Attempts)
	}
	d.endWith(r.ending)
	if r.roster != nil {
		d.rosters[r.crew] = r.roster
	}
	if roster := d.rosters[r.crew]; roster != nil && r.member != nil {
		roster.members[r.member.name] = r.member
	}
	for _, fact := range r.before {
		d.addFact(fact)
	}
	if r.fact != nil && !d.state.isAboutClosedCall(r.fact) {
		d.addFact(r.fact)
	}
}
