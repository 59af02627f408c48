package viewer

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/internal/check"
)

func TestPlaygroundComparesAndContinues(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("playground")
	p.fill("#second", "claude-haiku-5-5")
	p.attach(example("receipt.png"))
	p.fill("#prompt", "Read this receipt")
	p.press("Show the wire request")
	p.see(".columns > :first-child pre", "input_image")
	p.see(".columns > :last-child pre", `"media_type": "image/png"`)

	p.press("Send")
	p.expectCount(".facts", 2)
	p.see(".columns > :first-child .prose", "Read this receipt")
	p.see(".columns > :last-child .prose", "Read this receipt")

	p.press("Continue from here")
	p.see(".heading", "after 2 messages")
	p.fill("#second", "claude-haiku-5-5")
	p.fill("#prompt", "And the tip?")
	p.keys("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl))
	p.expectCount(".facts", 2)
	p.run(`document.querySelector(".columns > :last-child .facts a").click()`)
	p.see(".heading", "Forked after message 2")
	p.expectCount(".turn", 4)
	p.seeImage()
	p.see(".call", "claude-haiku-5-5")
}

func TestPlaygroundCopiesRequestsThatWork(t *testing.T) {
	t.Parallel()
	const prompt = `What's $HOME in "quotes"?`
	s := serve(t, "")
	p := s.open("playground")
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(p.ctx, browser.SetPermission,
			browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: name}, Setting: browser.PermissionSettingGranted, Origin: s.URL})
		check.NoError(t, err)
	}
	copied := func(format string) string {
		p.press("Copy as " + format)
		p.see("h2", "Copied as "+format)
		return evaluate[string](p, "navigator.clipboard.readText()")
	}
	p.fill("#prompt", prompt)
	p.attach(example("receipt.png"))
	if reply := s.agx(nil, "run", "--simulate", writeFile(t, "request.json", copied("JSON"))); !strings.Contains(reply, "stream.completed") {
		t.Errorf("the JSON gave %s", reply)
	}
	command := copied("curl")
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not on PATH")
	}
	reply, err := exec.Command("sh", "-c", command+" --noproxy '*'").Output()
	if err != nil || !strings.Contains(string(reply), "What's $HOME in") {
		t.Errorf("the command gave %v and %s", err, reply)
	}
}

func TestPlaygroundExplainsMistakes(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("playground")
	p.expected = []string{"status of 400"}
	p.fill("#prompt", "Hello")
	p.press("More keys")
	p.fill("details textarea", "{maxTokens")
	p.press("Send")
	p.see("[role=alert]", "not valid JSON")
	p.fill("details textarea", `{"maxTokens": -1}`)
	p.press("Send")
	p.see(".columns [role=alert]", "maxTokens")
}
