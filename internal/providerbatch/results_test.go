package providerbatch_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

func (r *rig) downloadRoute() string { return pick(r, "/content", "/results") }

// editDownloads changes each file of results on its way.
func (r *rig) editDownloads(edit func([]byte) []byte) {
	r.through(func(req *http.Request) (*http.Response, error) {
		res, err := r.simulate(req)
		if err != nil || !strings.HasSuffix(req.URL.Path, r.downloadRoute()) {
			return res, err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		res.Body = io.NopCloser(bytes.NewReader(edit(body)))
		return res, err
	})
}

func TestABrokenDownloadEndsInAnErrorAndCanBeMadeAgain(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(5)
		r.plan.Unanswered = 2
		id := r.submit()
		on := r.downloadRoute()
		cases := [][]agxtest.Fault{
			{{On: on, Break: agxtest.BreakEOF}},
			{{On: on, Break: agxtest.BreakEOF, After: 1}},
			{{On: on, Break: agxtest.BreakEOF, After: 99}},
			{{On: on, Break: agxtest.BreakReset, After: 2}},
		}
		if r.group.API == pb.OpenAI { // the file of errors is the second
			cases = append(cases, []agxtest.Fault{{On: on}, {On: on, Break: agxtest.BreakEOF, After: 1}})
		}
		for _, faults := range cases {
			r.simulator.Inject(faults...)
			_, err := r.tryResults(id)
			check.Equal(r, fmt.Sprint("whether to try again after ", faults), failure(r, err, agx.KindCutStream).Retryable, true)
			check.Equal(r, "the number of results the next time", len(r.results(id)), 5)
		}
	})
}

func TestADownloadIsWholeOrAnErrorWhereverItIsCut(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(2)
		id := r.submit()
		var file []byte
		r.editDownloads(func(body []byte) []byte {
			file = body
			return body
		})
		whole := r.results(id)

		newline := bytes.IndexByte(file, '\n')
		for _, size := range []int{0, 1, newline - 1, newline, newline + 1, newline + 2, len(file) - 2} {
			r.editDownloads(func(body []byte) []byte { return body[:size] })
			got, err := r.tryResults(id)
			checkKind(r, err, agx.KindCutStream)
			for line, result := range got {
				check.Equal(r, "a result before the cut", result, whole[line])
			}
		}

		r.editDownloads(func(body []byte) []byte {
			return append([]byte("\uFEFF"), bytes.ReplaceAll(bytes.TrimSpace(body), []byte("\n"), []byte("\r\n\r\n"))...)
		})
		check.Equal(r, "the results with a mark, blank lines and no last break", r.results(id), whole)
	})
}

func TestADamagedResultCostsNoOther(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(3)
		r.editDownloads(func(body []byte) []byte { return append([]byte("?"), body[1:]...) })
		got, err := r.tryResults(r.submit())
		check.Contains(r, failure(r, err, agx.KindBadReply).Message, "1 of the batch's 3")
		check.Equal(r, "the lines", slices.Sorted(maps.Keys(got)), []string{"1", "2"})
	})
}

func TestALineThatTheProviderLostIsNoError(t *testing.T) {
	r := newRig(t, onResponses)
	r.addQuestions(3)
	r.plan.Lost = []string{"2"}
	check.Equal(t, "the outcomes", r.outcomes(r.submit()), map[string]pb.Outcome{"1": pb.Succeeded, "3": pb.Succeeded})
}

func TestTheLimitOnAReplyHoldsForEachLine(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.client = clientOf(r, "http://127.0.0.1", agx.HTTPOptions{Client: r.simulator.Client(), MaxReplyBytes: 2500})
		r.addQuestions(10)
		check.Equal(r, "the number of results", len(r.results(r.submit())), 10)

		r.answer = &agxtest.Answer{Text: strings.Repeat("word ", 600)}
		_, err := r.tryResults(r.submit())
		check.Contains(r, failure(r, err, agx.KindBadReply).Message, "max_reply_bytes")
	})
}

func TestAReaderMayLeaveOrCancel(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(4)
		r.plan.Unanswered = 1
		id := r.submit()
		for _, err := range pb.Results(r.Context(), r.client, r.group, id) {
			check.NoError(r, err)
			break
		}

		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		var errs []error
		for _, err := range pb.Results(ctx, r.client, r.group, id) {
			cancel()
			errs = append(errs, err)
		}
		check.Equal(r, "the number of things that were yielded", len(errs), 2)
		checkKind(r, errs[1], agx.KindCancelled)
	})
}

func TestAnErroredLineHasNoKey(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.plan.Errors = map[string]agxtest.Fault{"1": {Status: 401, Message: "Wrong key " + testkit.Key}}
		result := r.resultOf(r.ask("Hello"))
		check.Contains(r, result.Body, "Wrong key")
		check.Lacks(r, result.Body, testkit.Key)
	})
}

func TestResultsOfOtherShapes(t *testing.T) {
	for _, c := range []struct {
		model, line string
		outcome     pb.Outcome
		kind        agx.ErrorKind
	}{
		{onResponses, `"response":null,"error":{"code":"model_not_found","message":"No."}`, pb.Errored, agx.KindNotFound},
		{onResponses, `"response":{"status_code":408,"body":{"error":{"code":"batch_expired"}}}`, pb.Expired, agx.KindTimeout},
		{onResponses, `"response":{"status_code":503,"body":null},"error":null`, pb.Errored, agx.KindOverloaded},
		{onResponses, `"response":null,"error":null`, pb.Errored, agx.KindServer},
		{onResponses, `"response":{"status_code":200,"body":{"status":"failed","error":{"code":"server_error","message":"` + testkit.Key + `"}}}`, pb.Succeeded, agx.KindServer},
		{onMessages, `"result":{"type":"withheld"}`, pb.Errored, agx.KindServer},
		{onMessages, `"result":{"type":"succeeded","message":{}}`, pb.Succeeded, agx.KindBadReply},
	} {
		r := newRig(t, c.model)
		r.editDownloads(func([]byte) []byte { return []byte(`{"custom_id":"1",` + c.line + "}") })
		result := r.resultOf(r.ask("Hello"))
		check.Equal(t, "the outcome of "+c.line, result.Outcome, c.outcome)
		_, err := r.complete(result)
		checkKind(t, err, c.kind)
	}
}
