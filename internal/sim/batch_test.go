package sim

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/sim/tree"
)

func fetch(t *testing.T, s *Server, method, path string) result {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1"+path, nil)
	check.NoError(t, err)
	req.Header.Set("Anthropic-Version", "2023-06-01")
	res, err := s.RoundTrip(req)
	check.NoError(t, err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	check.NoError(t, err)
	return result{status: res.StatusCode, body: string(data)}
}

func uploadFile(t *testing.T, s *Server, name, purpose, content string) result {
	t.Helper()
	const form = "--b\r\nContent-Disposition: form-data; name=purpose\r\n\r\n%s\r\n" +
		"--b\r\nContent-Disposition: form-data; name=file; filename=%q\r\n\r\n%s\r\n--b--\r\n"
	header := http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}
	return postWith(t, s, "/v1/files", header, fmt.Sprintf(form, purpose, name, content))
}

// runFile makes a batch of a file, and returns it once it has ended.
func runFile(t *testing.T, s *Server, endpoint, content string) *tree.Node {
	t.Helper()
	file := uploadFile(t, s, "in.jsonl", "batch", content).json(t).Str("id")
	made := post(t, s, "/v1/batches", fmt.Sprintf(`{"input_file_id":%q,"endpoint":%q,"completion_window":"24h"}`, file, endpoint)).json(t)
	check.Equal(t, "the status at first", made.Str("status"), "validating")
	return fetch(t, s, http.MethodGet, "/v1/batches/"+made.Str("id")).json(t)
}

func fileLine(id, endpoint, body string) string {
	return fmt.Sprintf(`{"custom_id":%q,"method":"POST","url":%q,"body":%s}`+"\n", id, endpoint, body)
}

func TestAFaultyFileFailsItsBatch(t *testing.T) {
	const endpoint = "/v1/embeddings"
	first := fileLine("a", endpoint, `{"model":"m","input":"Hi"}`)
	for content, want := range map[string]string{
		"":                                       "empty_file 0",
		first + "{\n":                            "invalid_json_line 2",
		first + first:                            "duplicate_custom_id 2",
		fileLine("", endpoint, "{}"):             "missing_required_parameter 1",
		fileLine("a", endpoint, "null"):          "missing_required_parameter 1",
		fileLine("a", "/v1/responses", "{}"):     "mismatched_endpoint 1",
		strings.Replace(first, "POST", "GET", 1): "invalid_value 1",
		first + fileLine("b", endpoint, `{"model":"n"}`):                                               "mismatched_model 2",
		first + fileLine("b", endpoint, `{"model":"m","input":[""`+strings.Repeat(`,""`, 49_999)+`]}`): "too_many_inputs 2",
	} {
		ended := runFile(t, New(Options{}), endpoint, content)
		check.Equal(t, "the status", ended.Str("status"), "failed")
		reason := at(ended, "errors.data").Items()[0]
		check.Equal(t, "the reason and its line", fmt.Sprint(reason.Str("code"), " ", reason.Get("line").Int(0)), want)
	}
}

func TestAFileMayHaveFiftyThousandLines(t *testing.T) {
	in := readBatchInput(nil, "/v1/responses")
	in.ids = make([]string, 49_999)
	check.Equal(t, "the last line's fault", in.add(objectIn(fileLine("a", in.endpoint, "{}"))), nil)
	check.Equal(t, "the next one's", in.add(objectIn(fileLine("b", in.endpoint, "{}"))).Code, "too_many_tasks")
}

func TestOpenAIRefusesABatch(t *testing.T) {
	s := New(Options{})
	uploadFile(t, s, "in.json", "batch", "{}").wantRefusal(t, ".jsonl")
	uploadFile(t, s, "in.jsonl", "batches", "{}").wantRefusal(t, "Supported values")
	other := uploadFile(t, s, "in.jsonl", "user_data", "{}").json(t).Str("id")
	for rest, phrase := range map[string]string{
		`"completion_window":"24h"`:           "purpose 'batch'",
		`"completion_window":"1h"`:            "'24h'",
		`"completion_window":"24h","model":1`: "Unknown parameter",
		`"completion_window":"24h","metadata":{"a":"` + strings.Repeat("a", 513) + `"}`:        "too long",
		`"completion_window":"24h","output_expires_after":{"anchor":"created_at","seconds":1}`: "below minimum",
	} {
		post(t, s, "/v1/batches", `{"input_file_id":"`+other+`","endpoint":"/v1/responses",`+rest+"}").wantRefusal(t, phrase)
	}
	post(t, s, "/v1/batches", `{"input_file_id":"f","endpoint":"/v1/audio/speech"}`).wantRefusal(t, "Supported values")
	fetch(t, s, http.MethodGet, "/v1/batches?limit=101").wantRefusal(t, "limit")
	check.Equal(t, "the batches", s.Batches(), nil)
}

func TestOpenAIFailsALineByItself(t *testing.T) {
	const endpoint = "/v1/responses"
	s := New(Options{})
	ended := runFile(t, s, endpoint, fileLine("a", endpoint, `{"model":"m","input":"Hi","stream":true}`)+
		fileLine("b", endpoint, `{"model":"m","input":"Hi","colour":1}`)+fileLine("c", endpoint, `{"model":"m","input":"Hi"}`))
	check.Equal(t, "the counts", ended.Get("request_counts").JSON(), `{"total":3,"completed":1,"failed":2}`)
	failed := fetch(t, s, http.MethodGet, "/v1/files/"+ended.Str("error_file_id")+"/content").body
	check.Contains(t, failed, "Streaming is not supported", "Unknown parameter: 'colour'", `"status_code":400`)
	check.Lacks(t, failed, `"custom_id":"c"`)
}

func messageLine(id, more string) string {
	return fmt.Sprintf(`{"custom_id":%q,"params":{"model":"m","messages":[{"role":"user","content":"Hi"}],%s}}`, id, more)
}

func TestAnthropicRefusesABatch(t *testing.T) {
	s := New(Options{})
	line := messageLine("a", `"max_tokens":9`)
	for requests, phrase := range map[string]string{
		"":                                   "at least 1 item",
		line + "," + line:                    "must be unique",
		messageLine("a.b", `"max_tokens":9`): "should match pattern",
		messageLine(strings.Repeat("a", 65), `"max_tokens":9`): "at most 64",
		`{"custom_id":"a"}`:                 "requests.0.params: Field required",
		strings.Repeat("0,", 100_000) + "0": "at most 100000",
	} {
		post(t, s, "/v1/messages/batches", `{"requests":[`+requests+"]}").wantRefusal(t, phrase)
	}
	postWith(t, s, "/v1/messages/batches", http.Header{}, `{"requests":[`+line+"]}").wantRefusal(t, "anthropic-version")
	check.Equal(t, "the batches", s.Batches(), nil)
}

func TestAnthropicFailsALineByItself(t *testing.T) {
	for more, want := range map[string]string{
		`"max_tokens":9,"stream":true`:  "`stream=True` is not supported",
		`"max_tokens":9,"speed":"fast"`: "`speed` is not supported",
		`"max_tokens":0`:                "must be at least 1",
		`"max_tokens":9,"colour":1`:     "Extra inputs",
		`"max_tokens":9,"stream":false`: `"service_tier":"batch"`,
	} {
		s := New(Options{})
		path := "/v1/messages/batches/" + post(t, s, "/v1/messages/batches", `{"requests":[`+messageLine("a", more)+"]}").json(t).Str("id")
		fetch(t, s, http.MethodGet, path+"/results").wantRefusal(t, "no available results")
		fetch(t, s, http.MethodDelete, path).wantRefusal(t, "cannot be deleted")
		check.Equal(t, "the status", fetch(t, s, http.MethodGet, path).json(t).Str("processing_status"), "ended")
		check.Contains(t, fetch(t, s, http.MethodGet, path+"/results").body, want)
	}
}

func TestAPlanIsAskedForUntilItsBatchEnds(t *testing.T) {
	var s *Server
	var asked []Batch
	s = New(Options{Batch: func(b Batch) BatchPlan {
		check.Equal(t, "the list, from within the plan", s.Batches(), []Batch{b})
		asked = append(asked, b)
		return BatchPlan{Hold: b.Polls < 2, Failure: &Fault{Status: 500}}
	}})
	requests := messageLine("a", `"max_tokens":9`) + "," + messageLine("b", `"max_tokens":9`)
	id := post(t, s, "/v1/messages/batches", `{"requests":[`+requests+"]}").json(t).Str("id")
	path := "/v1/messages/batches/" + id
	fetch(t, s, http.MethodGet, "/v1/batches/"+id).wantRefusal(t, "No batch")
	fetch(t, s, http.MethodGet, path)
	fetch(t, s, http.MethodPost, path+"/cancel")
	fetch(t, s, http.MethodGet, path)
	check.Equal(t, "the errors", at(fetch(t, s, http.MethodGet, path).json(t), "request_counts.errored").Int(0), 2)
	check.Equal(t, "what the plan was told", asked, []Batch{
		{ID: id, Number: 1, Lines: []string{"a", "b"}, Polls: 1},
		{ID: id, Number: 1, Lines: []string{"a", "b"}, Polls: 2, Cancelled: true},
	})
	first := tree.Leading(fetch(t, s, http.MethodGet, path+"/results").body)
	check.Equal(t, "the first result", first.Str("custom_id"), "b")
}

func TestAFaultWaitsForItsRoute(t *testing.T) {
	s := New(Options{})
	s.Inject(Fault{On: "POST /batches", Status: 429}, Fault{On: "/batches", Status: 503}, Fault{Status: 500})
	statuses := []int{
		fetch(t, s, http.MethodGet, "/v1/files/f").status,
		fetch(t, s, http.MethodGet, "/v1/batches").status,
		fetch(t, s, http.MethodGet, "/v1/batches").status,
		fetch(t, s, http.MethodPost, "/v1/batches").status,
	}
	check.Equal(t, "the statuses", statuses, []int{500, 503, 200, 429})
}
