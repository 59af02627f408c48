package server

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestConversations(t *testing.T) {
	const all = "/api/v1/conversations"
	r := newRig(t)
	id := r.post(requests, ask("smart", "Where is Kraków?")).Get("conversation").Text()
	r.post(requests, ask(openAIModel, "Something else")).want(200)

	for query, want := range map[string]int{
		"":                     2,
		"q=krakow":             1,
		"search=%22+OR+(":      0,
		"model=" + openAIModel: 1,
		"status=failed":        0,
		"until=2001-01-01":     0,
	} {
		check.Equal(t, query, count(r.get(all+"?"+query).want(200).Get("conversations")), want)
	}
	cursor := r.get(all + "?limit=1").Get("next").Text()
	second := r.get(all + "?limit=1&cursor=" + cursor)
	check.Equal(t, "second page", second.Get("conversations").First().Get("id").Text(), id)

	path := all + "/" + id
	check.Equal(t, "continued", r.post(path+"/messages", ask(openAIModel, "And then?")).Get("conversation").Text(), id)
	check.Contains(t, r.sim.Requests()[2].Body, "Where is")
	check.Equal(t, "messages", count(r.get(path).Get("messages")), 4)

	fork := all + "/" + r.post(path+"/fork", `{"length":2}`).want(201).Get("id").Text()
	r.do(http.MethodDelete, path, nil).want(204)
	r.do(http.MethodDelete, path, nil).wantError(404, agx.KindNotFound)
	r.post(path+"/messages", ask("smart", "Hi", streamed)).wantError(404, agx.KindNotFound)
	check.Equal(t, "the fork's messages", count(r.get(fork).Get("messages")), 2)
}

func TestMedia(t *testing.T) {
	r := newRig(t)
	const page = "<html><script>1</script></html>"
	id, err := r.store.Create(t.Context(), agx.Message{Role: agx.RoleUser, Content: []agx.Part{
		{Type: agx.PartFile, Name: `a".html`, FileURL: "data:text/html;base64,PGh0bWw+PHNjcmlwdD4xPC9zY3JpcHQ+PC9odG1sPg=="},
	}})
	check.NoError(t, err)
	file := r.get("/api/v1/conversations/" + id + "/media/0.0").want(200)
	check.Equal(t, "bytes", string(file.Value), page)
	check.Lacks(t, file.header.Get("Content-Type"), "html")
	check.Contains(t, file.header.Get("Content-Disposition"), "attachment")

	res := r.upload(requests, field{"request", ask("smart", "Look")}, field{"files", pixel})
	path := "/api/v1/conversations/" + res.Get("conversation").Text()
	check.Contains(t, r.get(path).Value, "data:image/png")
	check.Contains(t, r.get(path+"?media=links").Value, `"media:image/png;0.1"`)

	picture := r.get(path + "/media/0.1").want(200)
	check.Equal(t, "the picture's type", picture.header.Get("Content-Type"), "image/png")
	check.Equal(t, "the picture", string(picture.Value), pixel)
	for _, place := range []string{"0", "0.0", "0.9", "-1.0", "0.1.0", "x"} {
		r.get(path+"/media/"+place).wantError(404, agx.KindNotFound)
	}
}

func TestFailedRequestsAreFound(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		r.post(requests, ask("smart", "A heron")).want(200)
		id := r.post(requests, ask("smart", "Hello")).Get("conversation").Text()
		r.sim.Inject(agxtest.Fault{Status: 400})
		r.post(conversations+"/"+id+"/messages", ask("smart", "An egret")).wantAnyError()
		r.post(conversations+"/"+id+"/messages", ask("smart", "Never mind")).want(200)

		for query, want := range map[string]int{
			"q=egret":                           1,
			"failed_call=true":                  1,
			"failed_call=false":                 2,
			"failed_call=true&status=completed": 1,
			"failed_call=true&q=heron":          0,
		} {
			check.Equal(t, query, count(r.get(conversations+"?"+query).want(200).Get("conversations")), want)
		}
		check.Contains(t, r.get(conversations+"?failed_call=yes").wantError(400, agx.KindInvalidInput).Value, "true or false")
	})
}
