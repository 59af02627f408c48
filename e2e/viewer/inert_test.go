package viewer

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const scriptedSVG = `<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>window.ran=1</script></svg>`

// otherHost is a loopback server that is not AGX's. The viewer must never load anything from it unasked.
type otherHost struct {
	imageURL string
	requests atomic.Int32
}

func startOtherHost(t *testing.T) *otherHost {
	host := &otherHost{}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { host.requests.Add(1) }))
	t.Cleanup(server.Close)
	host.imageURL = server.URL + "/pixel.png"
	return host
}

// hostileText would run a script, or load from the host, if it were trusted as HTML or as Markdown.
func (h *otherHost) hostileText() string {
	const template = `<img src=URL onerror=window.ran=1> ` + scriptedSVG + ` <iframe src=URL></iframe> <style>@import "URL";</style>
[one](javascript:window.ran=1) [two](JaVaScRiPt:window.ran=1) [three](data:text/html,x) ![four](javascript:window.ran=1) ![chart](URL)`
	return strings.ReplaceAll(template, "URL", h.imageURL)
}

func (h *otherHost) expectNoRequests(t *testing.T) {
	t.Helper()
	check.Equal(t, "requests to the other host", h.requests.Load(), 0)
}

// expectInert checks that the page shows the hostile text as text, holds no live markup, and has run no script.
func (p *tab) expectInert() {
	p.t.Helper()
	p.unfold()
	p.see("main", "<img src=")
	page := evaluate[string](p, "location.hash")
	liveMarkup := evaluate[[]string](p, `[...document.querySelectorAll(
		'main :is(script, svg, iframe, style, [onerror], [onload], img[src]:not([src^="blob:"]), a:not([href^="#/"], [href^="http://"]))')].map((e) => e.outerHTML)`)
	if len(liveMarkup) > 0 {
		p.t.Errorf("%s holds live markup: %q", page, liveMarkup)
	}
	if evaluate[bool](p, `"ran" in window`) {
		p.t.Errorf("%s ran a script", page)
	}
}

// hostileConversation has the id "hostile", and the hostile text in every field that the viewer shows.
func hostileConversation(t *testing.T, host *otherHost) object {
	hostile := host.hostileText()
	arguments, err := json.Marshal(object{hostile: hostile})
	check.NoError(t, err)
	svg := dataURL("image/svg+xml", []byte(scriptedSVG))
	messages := []object{
		message("user",
			text(hostile),
			object{"type": "image", "image_url": svg},
			object{"type": "image", "image_url": host.imageURL},
			object{"type": "image", "image_url": dataURL("image/png", []byte(scriptedSVG))},
			object{"type": "file", "name": hostile, "file_url": svg},
			object{"type": "file", "name": "drawing.svg", "file_url": svg},
			object{"type": "file", "name": hostile, "file_url": "javascript:window.ran=1"},
		),
		message("assistant",
			object{"type": "reasoning", "text": hostile},
			object{"type": "text", "text": hostile, "citations": []object{{"url": "javascript:window.ran=1", "title": hostile, "cited_text": hostile}}},
			object{"type": hostile},
			toolCall("1", hostile, string(arguments)),
		),
		message("tool", toolResult("1", hostile)),
	}

	now := time.Now()
	answered := call(now, hostile, 1, 1)
	answered["response"] = responseWarning(object{"code": hostile, "message": hostile})
	record := conversation("hostile", hostile, now, messages, answered, failedCall(now, hostile, 3, hostile))
	record["metadata"] = object{hostile: hostile}
	return record
}

// downloading is held during a download, since the browser has one folder for all.
var downloading sync.Mutex

// expectDownload presses a control, and waits until the browser has saved a file.
func (p *tab) expectDownload(control, name, want string) {
	p.t.Helper()
	downloading.Lock()
	defer downloading.Unlock()
	folder := p.t.TempDir()
	allow := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, allow)
	check.NoError(p.t, err)
	p.press(control)

	deadline := time.Now().Add(patience)
	for now := range time.Tick(pollInterval) {
		saved, err := os.ReadFile(filepath.Join(folder, name))
		if string(saved) == want {
			return
		}
		if now.After(deadline) {
			p.t.Fatalf("%s was saved as %q with the error %v, want %q", name, saved, err, want)
		}
	}
}

func TestStoredMarkupStaysInert(t *testing.T) {
	t.Parallel()
	host := startOtherHost(t)
	s := serve(t, "")
	s.store(hostileConversation(t, host))

	p := s.open("conversations/hostile")
	p.see(".chip", "The image could not be shown")
	p.expectDownload("drawing.svg", "drawing.svg", scriptedSVG)
	p.expectInert()
	for _, route := range []string{"conversations", "usage", "playground?conversation=hostile", "conversations/hostile?q=img", "conversations/hostile"} {
		p.visit(route)
		p.expectInert()
	}
	host.expectNoRequests(t)
	p.see(script(`a[href=%s][rel~=noreferrer]`, host.imageURL), "Image, not loaded: chart")
}

const echoTeam = `
agents:
  parrot: {model: gpt-6-luna, tools: [echo]}
tools:
  echo: {description: Repeats a note, command: [cat], approval: true, parameters: {type: object, properties: {note: {type: string}}}}
`

// parrotProvider returns the URL of a simulator that says the same text in every reply, and in its one call of echo.
// The call's note ends in a right-to-left override, which could disguise what a person is asked to approve.
func parrotProvider(t *testing.T, words string) string {
	arguments, err := json.Marshal(object{"note": words + "\u202e"})
	check.NoError(t, err)
	answer := func(prompt agxtest.Prompt) *agxtest.Answer {
		if len(prompt.Tools) == 0 || len(prompt.Results) > 0 {
			return &agxtest.Answer{Text: words}
		}
		return &agxtest.Answer{Text: words, Calls: []agxtest.Call{{Name: "echo", Arguments: string(arguments)}}}
	}
	provider := httptest.NewServer(agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer}))
	t.Cleanup(provider.Close)
	return provider.URL
}

func TestLiveMarkupStaysInert(t *testing.T) {
	t.Parallel()
	host := startOtherHost(t)
	hostile := host.hostileText()
	s := serve(t, parrotProvider(t, hostile), writeFile(t, "echo.yaml", echoTeam))

	run := "runs/" + s.post("runs", object{"prompt": hostile})
	p := s.open(run)
	p.see(".decision pre", `\u202e`)
	for _, route := range []string{"runs", "approvals", run} {
		p.visit(route)
		p.expectInert()
	}
	p.press("Approve")
	p.see(".result", "<iframe")
	p.expectInert()

	p.visit("playground")
	p.ask(hostile)
	p.expectInert()
	p.press("Edit")
	p.press("Go back")
	p.choose("#team", "echo")
	p.say(hostile)
	p.pressIn(".decision", "Approve")
	p.see(".answer", "<iframe")
	p.expectInert()
	host.expectNoRequests(t)
}

// The policy is the second line of defence, should the viewer's own code ever slip.
func TestPolicyRefusesMarkupAndOtherHosts(t *testing.T) {
	t.Parallel()
	host := startOtherHost(t)
	p := serve(t, "").open("conversations")
	p.expected = []string{"Content Security Policy", "TrustedHTML"}
	refused := evaluate[[]bool](p, script(`Promise.all([
		async () => new DOMParser().parseFromString("<b>", "text/html"),
		() => Object.assign(new Image(), {src: %[1]s}).decode(),
		() => fetch(%[1]s, {mode: "no-cors"}),
	].map((attempt) => attempt().then(() => false, () => true)))`, host.imageURL))
	check.Equal(t, "refusal of markup, an image and a fetch", refused, []bool{true, true, true})
	host.expectNoRequests(t)
}
