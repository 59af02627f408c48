package viewer

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const scriptedSVG = `<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>window.ran=1</script></svg>`

// hostileText returns text that would run or load something if it were trusted, and a count of requests to the host that it names.
func hostileText(t *testing.T) (_, url string, _ *atomic.Int32) {
	requests := new(atomic.Int32)
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(host.Close)
	return strings.ReplaceAll(`<img src=URL onerror=window.ran=1> `+scriptedSVG+` <iframe src=URL></iframe> <style>@import "URL";</style>
[one](javascript:window.ran=1) [two](JaVaScRiPt:window.ran=1) [three](data:text/html,x) ![four](javascript:window.ran=1) ![chart](URL)`,
		"URL", host.URL+"/pixel.png"), host.URL + "/pixel.png", requests
}

func (p *tab) expectInert() {
	p.t.Helper()
	p.unfold()
	p.see("main", "<img src=")
	found := evaluate[[]string](p, `[...document.querySelectorAll(
		'main :is(script, svg, iframe, style, [onerror], [onload], img[src]:not([src^="blob:"]), a:not([href^="#/"], [href^="http://"]))')].map((e) => e.outerHTML)`)
	if len(found) > 0 || evaluate[bool](p, `"ran" in window`) {
		p.t.Errorf("%s ran a script, or holds live markup: %q", evaluate[string](p, "location.hash"), found)
	}
}

func TestStoredMarkupStaysInert(t *testing.T) {
	t.Parallel()
	hostile, url, requests := hostileText(t)
	arguments, _ := json.Marshal(object{hostile: hostile})
	svg, now := dataURL("image/svg+xml", []byte(scriptedSVG)), time.Now()
	answered := call(now, hostile, 1, 1)
	answered["response"] = object{"messages": []object{}, "warnings": []object{{"code": hostile, "message": hostile}}}
	record := conversation("hostile", hostile, now, []object{
		message("user", text(hostile), object{"type": "image", "image_url": svg}, object{"type": "image", "image_url": url},
			object{"type": "image", "image_url": dataURL("image/png", []byte(scriptedSVG))},
			object{"type": "file", "name": hostile, "file_url": svg}, object{"type": "file", "name": "drawing.svg", "file_url": svg},
			object{"type": "file", "name": hostile, "file_url": "javascript:window.ran=1"}),
		message("assistant", object{"type": "reasoning", "text": hostile}, text(hostile), object{"type": hostile}, toolCall("1", hostile, string(arguments))),
		message("tool", toolResult("1", hostile)),
	}, answered, failedCall(now, hostile, 3, hostile))
	record["metadata"] = object{hostile: hostile}
	s := serve(t, "")
	s.store(record)

	p := s.open("conversations/hostile")
	p.see(".chip", "The image could not be shown")
	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads})
	check.NoError(t, err)
	p.press("drawing.svg")
	for deadline := time.Now().Add(patience); ; {
		if saved, _ := os.ReadFile(filepath.Join(downloads, "drawing.svg")); string(saved) == scriptedSVG {
			break
		} else if now := <-time.After(15 * time.Millisecond); now.After(deadline) {
			t.Fatal("the SVG was not saved as a file")
		}
	}
	p.expectInert()
	for _, route := range []string{"conversations", "usage", "playground?conversation=hostile", "conversations/hostile"} {
		p.visit(route)
		p.expectInert()
	}
	if n := requests.Load(); n != 0 {
		t.Errorf("the other host got %d requests unasked", n)
	}
	p.see(script(`a[href=%s][rel~=noreferrer]`, url), "Image, not loaded: chart")
}

func TestLiveMarkupStaysInert(t *testing.T) {
	t.Parallel()
	hostile, _, requests := hostileText(t)
	arguments, _ := json.Marshal(object{"note": hostile + "\u202e"})
	provider := httptest.NewServer(agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: func(prompt agxtest.Prompt) *agxtest.Answer {
		if len(prompt.Tools) == 0 || len(prompt.Results) > 0 {
			return &agxtest.Answer{Text: hostile}
		}
		return &agxtest.Answer{Text: hostile, Calls: []agxtest.Call{{Name: "echo", Arguments: string(arguments)}}}
	}}))
	t.Cleanup(provider.Close)
	s := serve(t, provider.URL, writeFile(t, "echo.yaml", `
agents:
  parrot: {model: gpt-6-luna, tools: [echo]}
tools:
  echo: {description: Repeats a note, command: [cat], approval: true, parameters: {type: object, properties: {note: {type: string}}}}
`))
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
	p.fill("#prompt", "Hello")
	p.press("Send")
	p.expectCount(".facts", 1)
	p.expectInert()
	if n := requests.Load(); n != 0 {
		t.Errorf("the other host got %d requests unasked", n)
	}
}

// The policy is the second line of defence, should the viewer's own code ever slip.
func TestPolicyRefusesMarkupAndOtherHosts(t *testing.T) {
	t.Parallel()
	_, url, requests := hostileText(t)
	p := serve(t, "").open("conversations")
	p.expected = []string{"Content Security Policy", "TrustedHTML"}
	refused := evaluate[[]bool](p, script(`Promise.all([
		async () => new DOMParser().parseFromString("<b>", "text/html"),
		() => Object.assign(new Image(), {src: %[1]s}).decode(),
		() => fetch(%[1]s, {mode: "no-cors"}),
	].map((attempt) => attempt().then(() => false, () => true)))`, url))
	if !refused[0] || !refused[1] || !refused[2] || requests.Load() != 0 {
		t.Errorf("refused markup, an image and a fetch: %v; the other host got %d requests", refused, requests.Load())
	}
}
