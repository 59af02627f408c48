package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/internal/check"
)

// The sizes of a window, in CSS pixels.
const (
	desktopWidth = 1280
	phoneWidth   = 390
	windowHeight = 900
)

// drawn is a condition that holds once a page has finished loading.
const drawn = `document.querySelector("main:not([aria-busy]) > *")`

// tab is a browser tab on one server. Any error in its console fails the test, unless it is expected.
type tab struct {
	t   testing.TB
	ctx context.Context
	// expected holds words of the errors that the test provokes.
	expected []string
}

// open returns a new tab once it has drawn a route, which is what follows #/ in the address.
func (s *site) open(route string) *tab {
	s.t.Helper()
	return s.openAt(s.URL, route)
}

// openAt is open for another way to the server.
func (s *site) openAt(origin, route string) *tab {
	s.t.Helper()
	return s.openAtWidth(origin, route, desktopWidth)
}

func (s *site) openAtWidth(origin, route string, width int64) *tab {
	s.t.Helper()
	browser, err := startBrowser()
	check.NoError(s.t, err)
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewWindow(true)) // a background tab would not be drawn
	check.NoError(s.t, chromedp.Do(ctx))

	p := &tab{t: s.t, ctx: ctx}
	consoleErrors := watchConsole(ctx)
	s.t.Cleanup(func() {
		closeTab()
		p.reportUnexpected(<-consoleErrors)
	})

	// Tests run in parallel, and each tab must behave as if it alone had the keyboard.
	_, err = chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check.NoError(s.t, err)
	p.do(chromedp.EmulateViewport(width, windowHeight), chromedp.Navigate(origin+"/#/"+route))
	p.await(drawn)
	return p
}

// watchConsole gathers the errors in a tab's console, and sends them all when the tab is closed.
func watchConsole(ctx context.Context) <-chan []string {
	messages := chromedp.Console(ctx)
	gathered := make(chan []string)
	go func() {
		var texts []string
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				texts = append(texts, message.Text)
			}
		}
		gathered <- texts
	}()
	return gathered
}

func (p *tab) reportUnexpected(consoleErrors []string) {
	for _, text := range consoleErrors {
		expected := slices.ContainsFunc(p.expected, func(words string) bool { return strings.Contains(text, words) })
		if !expected {
			p.t.Errorf("the console shows: %s", text)
		}
	}
}

// script fills each verb with a value as JavaScript.
func script(format string, values ...any) string {
	literals := make([]any, len(values))
	for i, value := range values {
		literal, _ := json.Marshal(value) // only plain data is passed
		literals[i] = string(literal)
	}
	return fmt.Sprintf(format, literals...)
}

// element is an expression for the first visible match of a selector that has some text.
func element(selector, text string) string {
	return script(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility({visibilityProperty: true}) && e.textContent.includes(%s))`, selector, text)
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	check.NoError(p.t, chromedp.Do(ctx, steps...))
}

// evaluate returns the value of a JavaScript expression, after waiting for it if it is a promise.
func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	check.NoError(p.t, err)
	return value
}

func (p *tab) run(expression string) {
	p.t.Helper()
	evaluate[chromedp.Void](p, expression)
}

// await waits until a JavaScript condition holds.
func (p *tab) await(condition string) {
	p.t.Helper()
	awaitValue[bool](p, "Promise.resolve("+condition+").then(Boolean)")
}

// awaitValue returns the first value of a JavaScript expression that is not zero. It polls from outside the page, so
// that it lasts through a reload.
func awaitValue[T comparable](p *tab, expression string) T {
	p.t.Helper()
	var zero T
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	for {
		// An error means only that the page is not ready for the question.
		value, _ := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
		if value != zero {
			return value
		}
		if ctx.Err() != nil {
			focused := evaluate[string](p, "document.activeElement.outerHTML")
			p.t.Fatalf("this never held: %s\nThe focus is on %.200s\nThe page says:\n%.3000s", expression, focused, p.text("body"))
		}
		time.Sleep(pollInterval)
	}
}

// see waits for a visible match of a selector that has some text.
func (p *tab) see(selector, text string) {
	p.t.Helper()
	p.await(element(selector, text))
}

func (p *tab) text(selector string) string {
	p.t.Helper()
	return evaluate[string](p, script(`document.querySelector(%s).innerText`, selector))
}

// expectCount waits until a selector has just so many matches.
func (p *tab) expectCount(selector string, want int) {
	p.t.Helper()
	p.await(script(`document.querySelectorAll(%s).length === %v`, selector, want))
}

// visit changes the address, and waits until the old page has been replaced.
func (p *tab) visit(route string) {
	p.t.Helper()
	p.leaveBy(func() { p.run(script(`location.hash = %s`, "#/"+route)) })
}

// leaveBy does what leads to another page, and waits until the old one has been replaced. The address changes sooner.
func (p *tab) leaveBy(act func()) {
	p.t.Helper()
	p.run(`window.oldPage = document.querySelector("main > *"); undefined`)
	act()
	p.await("!oldPage.isConnected && " + drawn)
}

// settle lets the page act on the answers that it has had. It is for checking that nothing comes of one.
func (p *tab) settle() {
	p.t.Helper()
	p.run(`fetch("viewer/model").then(() => new Promise(requestAnimationFrame)).then(() => {})`)
}

func (p *tab) reload() {
	p.t.Helper()
	p.do(chromedp.Reload())
	p.await(drawn)
}

// press activates a control by the keyboard, which, unlike a click at a point, cannot miss on a page that is growing.
func (p *tab) press(text string) {
	p.t.Helper()
	p.pressIn("body", text)
}

// pressIn presses a control within a selector. It prefers one with just that text, and skips any that is busy or inert.
func (p *tab) pressIn(selector, text string) {
	p.t.Helper()
	p.await(script(`[...document.querySelectorAll(%s + " :is(a, button, summary):not([aria-disabled])")]
		.filter((e) => e.checkVisibility() && (e.ariaLabel ?? e.textContent).includes(%[2]s))
		.sort((a, b) => (b.textContent === %[2]s) - (a.textContent === %[2]s))
		.some((e) => (e.focus(), document.activeElement === e))`, selector, text))
	p.keys("\r")
}

// box is where an element is in the window.
type box struct{ X, Y, Width, Height float64 }

// boxOf waits for a match to stay put for a whole frame, since a page scrolls only in the frame after it has grown.
func (p *tab) boxOf(selector, text string) box {
	p.t.Helper()
	return awaitValue[box](p, fmt.Sprintf(`(async () => {
		const measure = () => JSON.stringify(%s.getBoundingClientRect())
		const before = measure()
		await new Promise(requestAnimationFrame)
		await new Promise(requestAnimationFrame)
		return measure() === before ? JSON.parse(before) : {}
	})()`, element(selector, text)))
}

func (p *tab) mouse(kind input.DispatchMouseEventType, at box, clicks int64) {
	p.t.Helper()
	event := input.DispatchMouseEventParams{Type: kind, X: at.X + at.Width/2, Y: at.Y + at.Height/2, ClickCount: clicks}
	if clicks > 0 {
		event.Button = input.MouseButtonLeft
	}
	_, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, event)
	check.NoError(p.t, err)
}

func (p *tab) pointAt(at box) { p.mouse(input.DispatchMouseEventTypeMouseMoved, at, 0) }

// click is the nth in a row at a place, whatever is there by now.
func (p *tab) click(at box, nth int64) {
	p.t.Helper()
	p.pointAt(at)
	p.mouse(input.DispatchMouseEventTypeMousePressed, at, nth)
	p.mouse(input.DispatchMouseEventTypeMouseReleased, at, nth)
}

// seeOnScreen waits for a match that needs no scrolling, and that nothing covers.
func (p *tab) seeOnScreen(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`((e) => { const r = e?.getBoundingClientRect()
		return r && e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2)) })(%s)`, element(selector, text)))
}

// choose picks an option of a menu.
func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.see(selector, "")
	p.run(script(`{ const menu = document.querySelector(%s); menu.value = %s
		for (const name of ["input", "change"]) menu.dispatchEvent(new Event(name)) }`, selector, value))
}

func (p *tab) expectValue(selector, want string) {
	p.t.Helper()
	p.await(script(`document.querySelector(%s)?.value === %s`, selector, want))
}

func (p *tab) keys(keys string, options ...chromedp.KeyOption) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys, options...))
}

// fill replaces what a field holds.
func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.see(selector, "")
	p.run(script(`{ const field = document.querySelector(%s); field.focus(); field.select() }`, selector))
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	check.NoError(p.t, err)
}

func (p *tab) attach(paths ...string) {
	p.t.Helper()
	p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), paths))
}

// unfold opens every folded section, those within them too, and waits for their contents.
func (p *tab) unfold() {
	p.t.Helper()
	p.await(`[...document.querySelectorAll("details")].filter((d) => (d.open = true, d.children.length === 1)).length === 0`)
}

// seeImage scrolls to the first picture, and waits until the browser has decoded it.
func (p *tab) seeImage() {
	p.t.Helper()
	p.await(`((frame) => (frame.scrollIntoView(), frame.querySelector("img").naturalWidth))(document.querySelector(".picture"))`)
}

func (p *tab) tap(at box) {
	p.t.Helper()
	finger := []*input.TouchPoint{{X: at.X + at.Width/2, Y: at.Y + at.Height/2}}
	for _, event := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: finger},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event)
		check.NoError(p.t, err)
	}
}

// setHidden has the page believe that it has gone behind another tab, or has come back.
func (p *tab) setHidden(hidden bool) {
	p.t.Helper()
	p.run(script(`Object.defineProperty(document, "hidden", {value: %s, configurable: true})
		document.dispatchEvent(new Event("visibilitychange")); undefined`, hidden))
}
