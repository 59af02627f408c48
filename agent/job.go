package agent

// job is a request to a model, or a tool's run.
type job struct {
	// inFlight is the driver's set that the job counts in, and key is what it counts as.
	inFlight map[string]bool
	key      string
	work     work
}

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
	job    job
}

// planJob counts a job as in flight at once, so that planning sees it, though it starts only after the next commit.
func (d *driver) planJob(inFlight map[string]bool, key string, do work) {
	inFlight[key] = true
	d.planned = append(d.planned, job{inFlight: inFlight, key: key, work: do})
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
		delete(j.inFlight, j.key)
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
	delete(r.job.inFlight, r.job.key)
	if r.ending != nil && r.ending.Reason == ReasonModel {
		r.ending.mayPass = mayPass(r.ending.Error, r.fact.Attempts)
	}
	d.endWith(r.ending)
	if r.member != nil {
		d.members[r.member.name] = r.member
	}
	if r.fact != nil && !d.state.isAboutClosedCall(r.fact) {
		d.addFact(r.fact)
	}
}
