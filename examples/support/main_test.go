package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

type visitor struct {
	t             *testing.T
	url, customer string
	isManager     bool
}

// ask makes a POST if there is a body.
func (v visitor) ask(path, body string, status int) jsonx.Value {
	v.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(body))
	check.NoError(v.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.AddCookie(&http.Cookie{Name: "customer", Value: v.customer})
	if v.isManager {
		req.Header.Set("X-Manager", "yes")
	}
	reply, err := http.DefaultClient.Do(req)
	check.NoError(v.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	check.NoError(v.t, err)
	check.Equal(v.t, path+": "+string(text), reply.StatusCode, status)
	return text
}

// await returns the path of a run once it has a status.
func (v visitor) await(run jsonx.Value, status string) (path string, state jsonx.Value) {
	v.t.Helper()
	path = "/api/v1/runs/" + run.Get("id").Text()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		state = v.ask(path, "", 200)
		if state.Get("status").Is(status) {
			return path, state
		}
	}
	v.t.Fatalf("the run is not %s: %s", status, state)
	return "", nil
}

func TestALargeRefundWaitsForAManagerWhileTheCustomerTalks(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	site, work := newSite(t.Context(), testkit.Client(t, standIn().Client().Transport), st)
	var working sync.WaitGroup
	working.Go(func() { _ = work.Run(t.Context()) })
	t.Cleanup(working.Wait)
	web := httptest.NewServer(site)
	defer web.Close()
	ann := visitor{t: t, url: web.URL, customer: "acme/ann"}
	check.Contains(t, ann.ask("/", "", 200), "chat.js")

	path, run := ann.await(ann.ask("/api/v1/runs", `{"prompt":"Refund $20, please"}`, 202), "completed")
	check.Contains(t, run.Get("answer").Text(), "Paid $20.00 to acme/ann")

	path, run = ann.await(ann.ask(path+"/messages", `{"text":"And $250"}`, 202), "waiting")
	call := `{"call":` + string(run.Get("waiting").First().Get("call")) + `}`
	ann.ask(path+"/approve", call, 403)
	visitor{t: t, url: web.URL, customer: "globex/cy", isManager: true}.ask(path+"/approve", call, 404)

	_, run = ann.await(ann.ask(path+"/messages", `{"text":"Are you there?"}`, 202), "waiting")
	check.Contains(t, run.Get("messages"), "This is billing")

	manager := visitor{t: t, url: web.URL, customer: "acme/ann", isManager: true}
	_, run = ann.await(manager.ask(path+"/approve", call, 200), "completed")
	check.Contains(t, run.Get("answer").Text(), "The manager has decided", "Paid $250.00")
}
