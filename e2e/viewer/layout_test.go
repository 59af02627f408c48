package viewer

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// screenshots is a folder for a picture of every page, or empty for none.
var screenshots = os.Getenv("AGX_SCREENSHOTS")

// inspect checks that the page fits a phone, and that axe-core finds nothing serious in it. With
// AGX_SCREENSHOTS set, it also photographs it in both themes and widths.
func (p *tab) inspect(name string) {
	p.t.Helper()
	for _, width := range []int64{phoneWidth, desktopWidth} {
		p.do(chromedp.EmulateViewport(width, windowHeight))
		if excess := evaluate[int](p, `document.documentElement.scrollWidth - innerWidth`); excess > 0 {
			p.t.Errorf("%s scrolls sideways by %d px at %d px", name, excess, width)
		}
		for _, theme := range []string{"dark", "light"} {
			p.useTheme(theme)
			view := fmt.Sprintf("%s-%d-%s", name, width, theme)
			if (theme == "dark") == (width == phoneWidth) { // the theme changes only colours, so two of the four do
				p.checkAccessibility(view)
			}
			if screenshots != "" {
				p.photograph(view)
			}
		}
	}
}

func (p *tab) useTheme(theme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	check.NoError(p.t, err)
	// The button offers the other theme, which shows that the page has taken up this one.
	p.await(script(`!document.querySelector("#theme").textContent.toLowerCase().includes(%s)`, theme))
}

func (p *tab) checkAccessibility(view string) {
	p.t.Helper()
	if !evaluate[bool](p, `"axe" in window`) {
		source, err := os.ReadFile(filepath.Join(harness.Root(), "node_modules", "axe-core", "axe.min.js"))
		if err != nil {
			testkit.SkipOutsideCI(p.t, "axe-core is missing; run npm ci")
		}
		p.run(string(source))
	}
	serious := evaluate[[]string](p, `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
		.filter((v) => v.impact === "serious" || v.impact === "critical")
		.map((v) => v.id + " at " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary))`)
	for _, violation := range serious {
		p.t.Errorf("%s: %s", view, violation)
	}
}

func (p *tab) photograph(name string) {
	p.t.Helper()
	check.NoError(p.t, os.MkdirAll(screenshots, 0o755))
	p.run("scrollTo(0, 0)")
	image, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	check.NoError(p.t, err)
	check.NoError(p.t, os.WriteFile(filepath.Join(screenshots, name+".png"), image, 0o644))
}

func TestEveryPageFitsAndIsAccessible(t *testing.T) {
	t.Parallel()
	var pace time.Duration
	if screenshots != "" {
		pace = 50 * time.Millisecond
	}
	s := serve(t, troubledProvider(t, pace), example("team.yaml"))
	p := s.open("nowhere")
	p.inspect("empty-address")
	inspectEmptyPages(p)

	s.store(append(month(), showcase(t))...)
	inspectRun(p)

	p.visit("conversations/showcase")
	p.seeImage()
	p.inspect("conversation")
	p.press("Delete")
	p.inspect("question")
	p.visit("conversations/showcase?q=limit")
	p.see("mark", "limit")
	p.inspect("search")
	inspectPlayground(p)

	p.expected = []string{"status of 401"}
	s.agx(nil, "keys", "create")
	p.see("h1", "Sign in")
	p.inspect("signin")
	inspectKeys(s, p)
}

// inspectKeys begins on the page for signing in.
func inspectKeys(s *site, p *tab) {
	s.agx(nil, "keys", "revoke", "last")
	s.agx(nil, "keys", "create", "--owner", "shop", "--name", "The till by the door", "--scope", "call,approve",
		"--model", "claude-*,gpt-6-luna", "--team", "expenses", "--value", "plan=gold", "--per-minute", "60",
		"--cap", "25", "--cap-period", "month", "--expires", "30d")
	p.fill("#key", s.agx(nil, "keys", "create", "--scope", "admin"))
	p.press("Sign in")
	p.see("#signout", "")
	p.await(drawn)

	p.visit("keys")
	p.inspect("keys")
	p.press("New key")
	p.inspect("new-key")
	p.press("Create")
	p.see("dialog pre", "agx_")
	p.inspect("secret")
}

func inspectEmptyPages(p *tab) {
	for _, page := range []string{"conversations", "runs", "approvals", "playground", "evaluations", "usage", "keys"} {
		p.visit(page)
		p.inspect("empty-" + page)
	}
}

// inspectRun takes a run through a fallback and an approval. It inspects the lists while the run waits, when each has
// something to show.
func inspectRun(p *tab) {
	p.visit("runs")
	p.startExpenses("File this lunch with a client")
	p.see(".heading .badge", "waiting")
	p.see(".span.wait", "approval")
	p.see(".span.error", "")
	p.see(".notice", "gpt-6-luna failed 3 times")
	p.see(".notice", "claude-haiku-5-5 was tried next")
	p.seeImage()
	p.inspect("run")

	run := evaluate[string](p, "location.hash.slice(2)")
	for _, page := range []string{"conversations", "runs", "approvals", "usage"} {
		p.visit(page)
		p.inspect(page)
	}

	p.visit(run)
	p.pressIn(".decision", "Edit")
	p.fill(".decision textarea", `{"merchant": "Harbour Cafe", "total": 40}`)
	p.inspect("edit")
	p.press("Approve")
	p.see(".heading .badge", "completed")
	p.seeImage()
	p.see(".tool:has(.result)", "Harbour Cafe")
	p.inspect("run-completed")

	p.press("Open its conversation")
	p.see("a", "Open its run")
	p.seeImage()
	p.inspect("run-conversation")

	p.press("Continue")
	p.say("File the same again")
	p.see(".decision.open", "upload")
	p.inspect("team-chat")
}

func inspectPlayground(p *tab) {
	p.visit("playground")
	p.fill("#second", "claude-sonnet-5-5")
	p.attach(example("receipt.png"))
	p.say("Is this lunch within our expense policy?")
	p.expectCount(".call", 2)
	p.seeImage()
	p.attach(example("receipt.png"))
	p.fill("#prompt", "And this one?")
	p.inspect("playground")
	p.press("Show what would be sent")
	p.see("pre", "input_image")
	p.inspect("wire")
}
