package server

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// live opens the viewer's stream, on some runs from their start.
func (c caller) live(runPaths ...string) *answer {
	c.t.Helper()
	var members []string
	for _, run := range runPaths {
		members = append(members, fmt.Sprintf("%q:0", path.Base(run)))
	}
	return c.post("/viewer/live", `{"follow":{`+strings.Join(members, ",")+`}}`).want(http.StatusOK)
}

// pulse returns the next one, and the events of runs before it.
func (a *answer) pulse() (pulse event, before []event) {
	a.t.Helper()
	events := a.until("viewer.pulse")
	return events[len(events)-1], events[:len(events)-1]
}

func (e event) isChange() bool { return e.Get("changed").Kind() == 't' }

func TestViewersRoutesNeedAKey(t *testing.T) {
	r := newRig(t)
	revoked := r.as("ann", store.ScopeAdmin)
	r.revoke(revoked)
	bobs := r.as("bob").post("/viewer/conversations", "").want(http.StatusCreated).Get("id").Text()
	for _, rt := range r.server.viewerRoutes() {
		method, route, _ := strings.Cut(rt.Pattern, " ")
		route = strings.Replace(route, "{id}", bobs, 1)
		r.do(method, route, nil).wantError(http.StatusUnauthorized, agx.KindAuthentication)
		revoked.do(method, route, nil).wantError(http.StatusUnauthorized, agx.KindAuthentication)
		if strings.Contains(route, bobs) {
			r.as("ann", store.ScopeCall).do(method, route, nil).wantError(http.StatusNotFound, agx.KindNotFound)
		}
	}
	r.as("ann", store.ScopeChat).post("/viewer/conversations", "{}").wantError(http.StatusForbidden, agx.KindPermission)
}

func TestPulsesReportOnlyTheCallersChanges(t *testing.T) {
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			r.work()
			ann := r.as("ann", store.ScopeCall)
			bob := r.as("bob", store.ScopeCall)
			bobs := bob.start("payer")
			bob.await(bobs, agent.StatusWaiting)

			stream := ann.live(bobs, "no-such-run")
			first, _ := stream.pulse()
			check.Equal(t, "calls that wait for ann", first.Get("waiting").Count(), 0)
			bob.post(requests, ask(openAIModel, "Hello")).want(http.StatusOK)
			for range 2 {
				next, leaked := stream.pulse()
				check.Equal(t, "a change after bob's request", next.isChange(), false)
				check.Equal(t, "events of bob's run", len(leaked), 0)
			}

			ann.await(ann.start("payer"), agent.StatusWaiting)
			for {
				next, _ := stream.pulse()
				if next.Get("waiting").Count() == 1 {
					check.Equal(t, "a change after ann's run", next.isChange(), true)
					break
				}
			}
		})
	}
}

func TestOneStreamFollowsSeveralRuns(t *testing.T) {
	r := newRig(t)
	r.work()
	first := r.start("payer")
	second := r.start("payer")
	stream := r.live(first, second)
	stream.until(agent.RunWaiting)
	stream.until(agent.RunWaiting)

	for _, run := range []string{second, first} {
		r.post(run+"/approve", "{}").want(http.StatusOK)
		events := stream.until(agent.RunEnded)
		check.Equal(t, "the run that ended", events[len(events)-1].Get("run").Text(), path.Base(run))
	}
	stream.pulse() // it outlasts them
	stream.hangUp()
	r.awaitIdle()
}

func TestTheLiveStreamShowsAnEndUserOnlyWhatWasSaid(t *testing.T) {
	r := newRig(t)
	r.work()
	user := r.as("ann", store.ScopeChat)
	run := user.start("payer")
	check.Lacks(t, fmt.Sprint(user.live(run).until(agent.RunWaiting)), "amount")

	limited := r.withKey(store.Key{Owner: "ann", Teams: []string{"chat"}})
	stream := limited.live(run)
	for range 2 {
		pulse, leaked := stream.pulse()
		check.Equal(t, "events and calls of another team", len(leaked)+pulse.Get("waiting").Count(), 0)
	}
}

func TestTheLiveStreamEndsWithItsRightToRead(t *testing.T) {
	r := newRig(t)
	local := r.live()
	local.pulse()
	ann := r.as("ann", store.ScopeCall)
	local.until(theEnd)

	keyed := ann.live()
	keyed.pulse()
	r.revoke(ann)
	keyed.until(theEnd)

	bob := r.as("bob", store.ScopeCall)
	drained := bob.live()
	drained.pulse()
	r.server.Drain()
	drained.until(theEnd)
	bob.post("/viewer/live", "{}").wantError(http.StatusServiceUnavailable, agx.KindOverloaded)
	r.awaitIdle()
}

func TestViewersRoutesRefuseTooMuch(t *testing.T) {
	r := newRig(t)
	check.Contains(t, r.post("/viewer/markdown", `{"texts":["*a*"]}`).want(http.StatusOK).Value, `"tag":"em"`)

	var follow []string
	for i := range maxFollowed + 1 {
		follow = append(follow, fmt.Sprintf(`"%d":0`, i))
	}
	for _, refused := range []struct{ route, body string }{
		{"/viewer/markdown", `{"texts":[` + strings.Repeat(`"a",`, maxMarkdownTexts) + `"a"]}`},
		{"/viewer/markdown", `{"texts":["` + strings.Repeat("a", maxMarkdownBytes+1) + `"]}`},
		{"/viewer/live", `{"follow":{` + strings.Join(follow, ",") + `}}`},
	} {
		r.post(refused.route, refused.body).wantError(http.StatusBadRequest, agx.KindInvalidInput)
	}
}

func TestARunSaysWhereItBeginsAndLeavesOutItsMedia(t *testing.T) {
	r := newRig(t)
	r.work()
	first := r.start("chat")
	r.await(first, agent.StatusCompleted)
	next := r.upload(first+"/messages", field{"request", `{"text":"And this?"}`}, field{"files", pixel})
	second := runs + "/" + next.want(http.StatusAccepted).Get("id").Text()

	whole := r.await(second, agent.StatusCompleted)
	check.Equal(t, "its position", whole.Get("position").Count(), 2)
	check.Contains(t, whole.Value, "data:image/png")
	check.Contains(t, r.get(second+"?media=links").Value, `"media:image/png;"`)
}

func TestAChatsFirstMessageCountsOnceAgainstTheRate(t *testing.T) {
	ann := newRig(t).withKey(store.Key{Owner: "ann", PerMinute: 1})
	open := func() string { return ann.post("/viewer/conversations", "").want(http.StatusCreated).Get("id").Text() }
	ann.do(http.MethodDelete, "/viewer/conversations/"+open(), nil).want(http.StatusNoContent)

	id := open()
	chat := "/viewer/conversations/" + id
	before := ann.get(chat + "/mark").Text()
	check.Equal(t, "who answers an empty chat", ann.get(chat+"/answerer").Text(), "")
	ann.post("/api/v1/conversations/"+id+"/messages", ask("smart", "Hello")).want(http.StatusOK)

	check.Lacks(t, ann.get(chat+"/mark").Text(), before)
	check.Equal(t, "who answers", ann.get(chat+"/answerer").Text(), "claude:"+claudeModel)
	ann.do(http.MethodDelete, chat, nil).want(http.StatusConflict)
}
