package providerbatch_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestABatchRunsUntilItEnds(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(3)
		r.plan.Hold = true
		batch, err := r.trySubmit("first")
		check.NoError(r, err)
		check.Equal(r, "the tag", batch.Tag, pick(r, "first", ""))
		check.Equal(r, "the status at first", batch.Status, pb.StatusRunning)
		check.Equal(r, "the counts while it runs", r.poll(batch.ID).Counts, pb.Counts{Total: 3})
		_, err = r.tryResults(batch.ID)
		check.Contains(r, failure(r, err, agx.KindInvalidInput).Message, "running")

		r.plan.Hold = false
		batch.Status = pb.StatusCompleted
		batch.Counts = pb.Counts{Total: 3, Succeeded: 3}
		check.Equal(r, "the batch at its end", r.poll(batch.ID), batch)
		results := r.results(batch.ID)
		check.Equal(r, "the number of results", len(results), 3)
		for id, result := range results {
			res, err := r.complete(result)
			check.NoError(r, err)
			check.Contains(r, res.Text(), "Question "+id+"?")
		}
	})
}

func TestAnExpiredBatchKeepsWhatWasAnswered(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(4)
		r.plan = agxtest.BatchPlan{Unanswered: 2, Errors: map[string]agxtest.Fault{"2": {}}}
		id := r.submit()
		batch := r.poll(id)
		check.Equal(r, "the status", batch.Status, pb.StatusExpired)
		check.Equal(r, "the counts", batch.Counts, pb.Counts{Total: 4, Succeeded: 1, Failed: 3})
		check.Equal(r, "the outcomes", r.outcomes(id),
			map[string]pb.Outcome{"1": pb.Succeeded, "2": pb.Errored, "3": pb.Expired, "4": pb.Expired})

		_, err := r.complete(r.results(id)["4"])
		expired := failure(r, err, agx.KindTimeout)
		check.Equal(r, "the code", expired.Code, "batch_expired")
		check.Equal(r, "what was paid for", expired.Partial, nil)
	})
}

func TestACancelledBatchKeepsWhatWasAnswered(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(2)
		id := r.submit()
		cancel := func() pb.Status {
			batch, err := pb.Cancel(r.Context(), r.client, r.group, id)
			check.NoError(r, err)
			return batch.Status
		}
		r.plan.Hold = true
		statuses := []pb.Status{cancel(), r.poll(id).Status, cancel()}
		r.plan = agxtest.BatchPlan{Unanswered: 1}
		statuses = append(statuses, r.poll(id).Status, cancel())
		check.Equal(r, "the statuses", statuses,
			[]pb.Status{pb.StatusCancelling, pb.StatusCancelling, pb.StatusCancelling, pb.StatusCancelled, pb.StatusCancelled})
		check.Equal(r, "the outcomes", r.outcomes(id), map[string]pb.Outcome{"1": pb.Succeeded, "2": pb.Cancelled})

		_, err := r.complete(r.results(id)["2"])
		check.Equal(r, "the code", failure(r, err, agx.KindCancelled).Code, "batch_cancelled")
	})
}

func TestARefusalToCancelARunningBatchIsAnError(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		r.plan.Hold = true
		r.simulator.Inject(agxtest.Fault{On: "/cancel", Status: 400, Message: "Not now."})
		_, err := pb.Cancel(r.Context(), r.client, r.group, r.submit())
		check.Equal(r, "the message", failure(r, err, agx.KindInvalidRequest).Message, "Not now.")
	})
}

func TestABatchThatFailsAsAWholeSaysWhy(t *testing.T) {
	r := newRig(t, onResponses)
	r.addQuestions(2)
	r.plan.Failure = &agxtest.Fault{Code: "token_limit_exceeded", Message: "Enqueued token limit reached for " + testkit.Key}
	id := r.submit()
	batch := r.poll(id)
	check.Equal(t, "the status", batch.Status, pb.StatusFailed)
	check.Equal(t, "whether a full queue may pass", failure(t, batch.Failure, agx.KindRateLimit).Retryable, true)
	check.Equal(t, "the number of results", len(r.results(id)), 0)

	r.plan.Failure = nil
	r.lines[1] = r.lines[0]
	repeated := failure(t, r.poll(r.submit()).Failure, agx.KindInvalidRequest)
	check.Contains(t, repeated.Error(), "openai", "line 2", "duplicate")
	check.Equal(t, "whether a repeated id may pass", repeated.Retryable, false)
}

func TestStrayStatuses(t *testing.T) {
	r := newRig(t, onResponses)
	r.addQuestions(1)
	r.simulator.Inject(agxtest.Fault{Body: `{"id":"b","status":"paused"}`}, agxtest.Fault{Body: `{"id":"b","status":"failed"}`})
	check.Equal(t, "an unknown status", r.poll("b").Status, pb.StatusRunning)
	check.Contains(t, r.poll("b").Failure.Message, "no reason")
}

func TestAPollThatFails(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		id := r.submit()
		for _, c := range []struct {
			id        string
			fault     agxtest.Fault
			kind      agx.ErrorKind
			retryable bool
		}{
			{"unknown", agxtest.Fault{}, agx.KindNotFound, false},
			{"../batches?x", agxtest.Fault{}, agx.KindNotFound, false},
			{id, agxtest.Fault{Status: 500}, agx.KindServer, true},
			{id, agxtest.Fault{Status: 401, Message: "Wrong key " + testkit.Key}, agx.KindAuthentication, false},
			{id, agxtest.Fault{Break: agxtest.BreakEOF}, agx.KindCutStream, true},
			{id, agxtest.Fault{Body: "<html>Sign in, " + testkit.Key}, agx.KindBadReply, false},
			{"..", agxtest.Fault{}, agx.KindInvalidInput, false},
			{"", agxtest.Fault{}, agx.KindInvalidInput, false},
		} {
			r.simulator.Inject(c.fault)
			_, err := pb.Poll(r.Context(), r.client, r.group, c.id)
			failed := failure(r, err, c.kind)
			check.Equal(r, "whether to try again after "+err.Error(), failed.Retryable, c.retryable)
			check.Equal(r, "the provider", failed.Provider, r.group.Provider)
		}
	})
}

func TestListGoesThroughPagesAndStopsAtItsTime(t *testing.T) {
	for _, model := range []string{onResponses, onMessages} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, model)
			r.addQuestions(1)
			r.submit()
			time.Sleep(time.Minute)
			var want []string
			for i := range 102 {
				batch, err := r.trySubmit(fmt.Sprint("tag ", i/2))
				check.NoError(t, err)
				want = append(want, batch.ID)
			}
			time.Sleep(time.Hour)

			var listed []string
			for batch, err := range pb.List(t.Context(), r.client, r.group, time.Now()) {
				check.NoError(t, err)
				listed = append(listed, batch.ID)
			}
			slices.Reverse(listed)
			check.Equal(t, "the batches", listed, want)

			found, err := pb.Find(t.Context(), r.client, r.group, "tag 0", time.Now())
			if model == onMessages {
				checkKind(t, err, agx.KindUnsupported)
				return
			}
			check.NoError(t, err)
			check.Equal(t, "the newer of two with one tag", found.ID, want[1])
			found, err = pb.Find(t.Context(), r.client, r.group, "tag", time.Now())
			check.NoError(t, err)
			check.Equal(t, "a batch that is too old", found, nil)
		})
	}
}

func TestFindNeverTakesABrokenListForAnEmptyOne(t *testing.T) {
	for body, kind := range map[string]agx.ErrorKind{
		`{"data":[{"id":"a"}],"has_more":true}`: agx.KindBadReply,
		`{"data":[],"has_more":true}`:           agx.KindBadReply,
		`{"data":null}`:                         agx.KindBadReply,
		`{"ok":true}`:                           agx.KindBadReply,
		`{"data":[{"id":"a"}`:                   agx.KindCutStream,
	} {
		r := newRig(t, onResponses)
		r.addQuestions(1)
		r.through(testkit.Replying(http.StatusOK, body))
		_, err := pb.Find(t.Context(), r.client, r.group, "tag", time.Now())
		checkKind(t, err, kind)
	}
}

func TestAProviderThatHasMovedIsNotCalled(t *testing.T) {
	r := newRig(t, onResponses)
	result := r.resultOf(r.ask("Hello"))
	calls := len(r.simulator.Requests())
	options := agx.HTTPOptions{Client: r.simulator.Client()}
	for _, client := range []*agx.Client{
		clientOf(t, "http://127.0.0.1:1", options),
		clientOf(t, "http://127.0.0.1", options, func(o *agx.Options) { delete(o.Providers, "openai") }),
		clientOf(t, "http://127.0.0.1", options, func(o *agx.Options) { o.Providers["openai"] = o.Providers["claude"] }),
	} {
		r.client = client
		_, submitErr := r.trySubmit("tag")
		_, findErr := pb.Find(t.Context(), client, r.group, "tag", time.Now())
		_, pollErr := pb.Poll(t.Context(), client, r.group, "b")
		_, cancelErr := pb.Cancel(t.Context(), client, r.group, "b")
		_, resultsErr := r.tryResults("b")
		_, completeErr := r.complete(result)
		for _, err := range []error{submitErr, findErr, pollErr, cancelErr, resultsErr, completeErr} {
			check.ErrorIs(t, failure(t, err, agx.KindInvalidInput), pb.ErrMoved)
		}
	}
	check.Equal(t, "the number of calls", len(r.simulator.Requests()), calls)
}

func TestASimulatedConfigurationHasBatches(t *testing.T) {
	onBoth(t, func(r *rig) {
		var cfg config.Config
		cfg.Simulate(r.simulator.Client())
		var err error
		r.client, err = cfg.Client()
		check.NoError(r, err)
		res, err := r.complete(r.resultOf(r.ask("Hello")))
		check.NoError(r, err)
		check.Equal(r, "the warning", res.Warnings[0].Code, agx.WarnSimulated)
	})
}
