package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/storage"
)

const pictureBytes = 30_000

func pictureData(n int) string { return pixel + strings.Repeat(fmt.Sprint(n), pictureBytes) }

func picture(n int) agx.Part {
	return agx.Part{Type: agx.PartImage, ImageURL: media.DataURL("image/png", []byte(pictureData(n)))}
}

// album stores a conversation that has the pictures 1 and 2 in its first message and 3 in a tool's result.
func (r *rig) album() string {
	id, err := r.store.Create(r.t.Context(),
		agx.Message{Role: agx.RoleUser, Content: []agx.Part{{Type: agx.PartText, Text: "Holiday"}, picture(1), picture(2)}},
		agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{{Type: agx.PartToolCall, CallID: "c", Name: "snap", Arguments: "{}"}}},
		agx.Message{Role: agx.RoleTool, Content: []agx.Part{{Type: agx.PartToolResult, CallID: "c", Content: []agx.Part{picture(3)}}}},
	)
	check.NoError(r.t, err)
	return conversations + "/" + id
}

func TestAttachmentIsReadAlone(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		path := r.album()
		// With all but one of the pictures made unreadable, whatever loads another fails.
		r.execute(`UPDATE agx_blobs SET data = substr(data, 1, 100) WHERE hash NOT IN (SELECT hash FROM agx_blobs ORDER BY data DESC LIMIT 1)`)
		r.get(path).wantAnyError()

		fork := conversations + "/" + r.post(path+"/fork", "").want(201).Get("id").Text()
		r.post(path+"/fork", `{"length":2}`).want(201)
		for _, at := range []string{path, fork} {
			check.Equal(t, "the picture", string(r.get(at+"/media/2.0.0").want(200).Value), pictureData(3))
			linked := r.get(at + "?media=links").want(200)
			check.Contains(t, linked.Value, `"media:image/png;0.1"`, `"media:image/png;0.2"`, `"media:image/png;2.0.0"`)
			check.Equal(t, "title", linked.Get("title").Text(), "Holiday")
		}
		r.get(fork+"/media/3.0").wantError(404, agx.KindNotFound)
	})
}

func TestLinksLeaveAllElseWhole(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		dataURL := picture(1).ImageURL
		longAddress := "https://example.com/a,b?" + strings.Repeat("x", 2000)
		parts := fmt.Sprintf(`[{"type":"text","text":%q,"mine":{"image_url":%[1]q}},{"type":"image","image_url":%[1]q},{"type":"image","image_url":%q}]`, dataURL, longAddress)
		request := `{"model":"smart","messages":[{"role":"user","content":` + parts + `}]}`
		path := conversations + "/" + r.post(requests, request).want(200).Get("conversation").Text()
		r.sim.Inject(agxtest.Fault{Status: 400})
		r.post(path+"/messages", request).wantAnyError()

		linked := string(r.get(path + "?media=links").want(200).Value)
		check.Equal(t, "data URLs that are no attachments", strings.Count(linked, dataURL), 4)
		check.Equal(t, "addresses", strings.Count(linked, longAddress), 2)
		check.Equal(t, "links", strings.Count(linked, `"media:image/png;`), 2)
	})
}

func TestForkIsRecognisedLikeAnyConversation(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		history := []agx.Message{agx.System("Be brief"), agx.User("One"), agx.Assistant("1"), agx.User("Two"), agx.User("Three"), agx.Assistant("3")}
		source, err := r.store.Create(t.Context(), history...)
		check.NoError(t, err)
		forkOfFork := conversations + "/" + r.post(conversations+"/"+source+"/fork", "").Get("id").Text()

		for length := range len(history) + 1 {
			fork := r.post(forkOfFork+"/fork", fmt.Sprintf(`{"length":%d.0}`, length)).want(201).Get("id").Text()
			plain, err := r.store.Create(t.Context(), history[:length]...)
			check.NoError(t, err)
			alike := fmt.Sprintf("(SELECT DISTINCT head, title, length FROM agx_conversations WHERE id IN ('%s', '%s')) AS alike", fork, plain)
			check.Equal(t, "different rows", r.countRows(alike), 1)
			check.Equal(t, "messages", count(r.get(conversations+"/"+fork).Get("messages")), length)
		}
		r.post(forkOfFork+"/fork", `{"length":7}`).wantError(400, agx.KindInvalidInput)
	})
}

func TestSizeCountsEachUseOfABlob(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		again := agx.Message{Role: agx.RoleUser, Content: []agx.Part{picture(1)}}
		id, err := r.store.Create(t.Context(), again, again, again)
		check.NoError(t, err)
		check.NoError(t, r.server.front().DB.Read(t.Context(), func(tx *storage.Tx) error {
			c, err := tx.Conversation(storage.Scope{}, id)
			check.Equal(t, "pictures", int(tx.MessagesSize(c))/len(picture(1).ImageURL), 3)
			check.Equal(t, "pictures in the outline", int(tx.OutlineSize(c))/len(picture(1).ImageURL), 0)
			return err
		}))
	})
}

func TestBudgetCoversWhatIsLoaded(t *testing.T) {
	r := newRig(t)
	path := r.album()
	run := runs + "/" + r.upload(runs, field{"request", `{"team":"chat","prompt":"Look"}`}, field{"files", pictureData(4)}).want(202).Get("id").Text()
	r.awaitIdle()

	budget := r.server.front().Memory.Common
	budget.Take("", budget.Capacity-pictureBytes)
	continued := ask("smart", "More", `"conversation":"`+strings.TrimPrefix(path, conversations+"/")+`"`)
	for _, refused := range []*answer{
		r.get(path), r.get(path + "/media/0.1"), r.get(run), r.get(run + "/events"),
		r.post(path+"/messages", ask("smart", "More")), r.post(requests, continued), r.post(requests+"/preview", continued),
	} {
		refused.wantError(429, agx.KindRateLimit)
	}
	r.get(path + "?media=links").want(200)
	r.post(path+"/fork", "").want(201)
	r.post(run+"/cancel", "").want(200)
}

func TestConversationsOverTheBudgetAreLoadedOneAtATime(t *testing.T) {
	r := newRig(t)
	r.server.front().Memory.Common.Capacity = pictureBytes
	path := r.album()
	r.sim.Inject(stall)
	held := r.post(path+"/messages", ask("smart", "More", streamed)).want(200)
	r.get(path).wantError(429, agx.KindRateLimit)
	r.post(requests, ask("smart", "Hi")).want(200)

	held.hangUp()
	r.awaitIdle()
	r.get(path).want(200)
}
