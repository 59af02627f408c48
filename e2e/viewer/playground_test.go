package viewer

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// say sends a message with Enter, once the last has gone.
func (p *tab) say(words string) {
	p.t.Helper()
	p.see(".composer .primary:not([aria-disabled])", "")
	p.fill("#prompt", words)
	p.enter()
}

// enter presses that key in one event, as a keyboard does, so that the page can keep it from beginning a line.
func (p *tab) enter() {
	p.t.Helper()
	press := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r", WindowsVirtualKeyCode: '\r'}
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, press)
	check.NoError(p.t, err)
}

// ask says something to a model, and waits for the call's line.
func (p *tab) ask(words string) {
	p.t.Helper()
	calls := evaluate[int](p, `document.querySelectorAll(".call").length`)
	p.say(words)
	p.await(script(`document.querySelectorAll(".call").length > %v && !document.querySelector(".composer [aria-disabled]")`, calls))
}

func TestThreeMessagesAreOneChat(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	s := serve(t, models.url)
	p := s.open("playground")
	p.fill("#system", "Be brief.")
	p.attach(example("receipt.png"), writeFile(t, "wrong.txt", "The wrong file"))
	p.press("Remove wrong.txt")
	p.ask("One")
	p.ask("Two")
	p.reload()
	p.fill("#prompt", "Three")
	p.keys("\r", chromedp.KeyModifiers(chromedp.ModifierShift))
	p.expectValue("#prompt", "Three\n")
	p.enter()
	p.expectCount(".call", 3)

	p.expectCount(".turn.user", 3)
	p.see(".prose", `You said: "One"`)
	check.Equal(t, "conversations", s.count("conversations"), 1)
	body := models.lastBody()
	check.Equal(t, "system prompts", strings.Count(body, "Be brief."), 1)
	check.Equal(t, "images", strings.Count(body, "data:image/png"), 1)
	check.Lacks(t, body, "wrong")

	p.say(" ")
	p.see(".composer [role=alert]", "Write a message")
	check.Equal(t, "requests", len(models.Requests()), 3)

	p.fill("#system", "Be kind.")
	p.see(".settings small", "The earlier system prompt stays")
	p.press("New chat")
	p.see(".welcome", "")
	p.expectValue("#system", "Be kind.")
	p.ask("Another matter")
	check.Equal(t, "conversations", s.count("conversations"), 2)
}

func TestTwoModelsEachKeepTheirThread(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.open("playground")
	p.ask("Before the comparison")
	p.fill("#second", "claude-haiku-5-5")
	p.attach(example("receipt.png"))
	p.fill("#prompt", "Read this receipt")
	p.press("Show what would be sent")
	p.see("dialog pre:first-child", "input_image")
	p.see("dialog pre:last-child", `"media_type": "image/png"`)
	p.press("Close")

	p.ask("Read this receipt")
	p.reload()
	p.ask("And the tip?")
	p.expectCount(".lane-thread:first-child .turn", 6)
	p.expectCount(".lane-thread:last-child .turn", 6)
	check.Lacks(t, p.text(".lane-thread:first-child"), "claude")
	check.Lacks(t, p.text(".lane-thread:last-child"), "gpt")
	check.Equal(t, "conversations", s.count("conversations"), 2)

	// What one of them is refused does not go to the other twice.
	p.expected = []string{"status of 400"}
	p.fill("#second", "claude:")
	p.ask("Only one answers")
	p.see(".lane-thread:last-child [role=alert]", "")
	p.expectValue("#prompt", "")
	p.fill("#second", "claude-haiku-5-5")
	p.press("Send it again")
	p.expectCount(".lane-thread:last-child .call", 3)
	p.expectCount(".lane-thread:first-child .call", 4)
}

func TestEditingAndRegeneratingFork(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	s := serve(t, models.url)
	p := s.open("playground")
	p.attach(example("receipt.png"))
	p.ask("The first wording")
	p.ask("A later turn")

	p.press("Edit")
	p.fill("dialog textarea", "A better wording")
	p.pressIn("dialog", "Send")
	p.see(".call", "")
	p.see(".turn:not(.draft) .prose", "A better wording")
	p.expectCount(".turn", 2)
	check.Contains(t, models.lastBody(), "data:image/png")
	check.Lacks(t, models.lastBody(), "first wording", "later turn")

	p.run("history.back()")
	p.see(".turn.user", "A later turn")
	p.press("Regenerate")
	p.expectCount(".call", 1)
	p.expectCount(".turn", 2)
	check.Equal(t, "times that the prompt was sent", strings.Count(models.lastBody(), "The first wording"), 1)
	check.Equal(t, "conversations", s.count("conversations"), 3)
}

func TestStopKeepsWhatHadArrived(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	models.Inject(stall)
	s := serve(t, models.url)
	p := s.open("playground")
	p.attach(example("receipt.png"))
	p.say("Tell a long story")
	p.see(".draft .prose", "This is")
	p.press("Stop")
	p.see(".call .notice", "It was stopped")
	p.see(".apart .prose", "This is")
	p.see(".facts", "not part of the history")
	p.expectCount(".draft", 0)

	p.press("Try again")
	p.see(".turn:not(.apart, .draft) .prose", "Tell a long story")
	check.Contains(t, models.lastBody(), "data:image/png")
	check.Equal(t, "conversations", s.count("conversations"), 1)
}

func TestAReplyThatIsCutSaysWhy(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: verdict} }})
	p := serve(t, models.url).open("playground")
	p.fill("#maxTokens", "16")
	p.ask("Is it allowed?")
	p.see(".call .notice", "reached the limit on tokens")

	models.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 7})
	p.ask("And now?")
	p.see(".call .notice", "broke off")
	p.see(".apart .prose", "It")
}

func TestEachTaskWorksFromTheForm(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("playground")
	p.fill("#prompt", "Summarise this")
	p.attach(example("note.ogg"))
	p.expectValue("#task", "transcription")
	p.press("Remove note.ogg")
	p.expectValue("#task", "text")
	p.attach(example("note.ogg"))
	p.expectValue("#task", "transcription")
	p.press("Send")
	p.see(".turn", "simulated transcription")
	p.expectValue("#prompt", "Summarise this")
	p.expectValue("#task", "text")

	p.choose("#task", "embedding")
	p.fill("#dimensions", "8")
	p.ask("a kite\na cloud")
	p.see(".turn", "2 vectors of 8 dimensions")
	p.see(".vectors li:last-child", "a cloud")
	p.see(".vectors li:last-child", "Similarity to the first")

	p.choose("#task", "image")
	p.ask("A red kite")
	p.seeImage()

	p.choose("#task", "text")
	p.press("JSON Schema")
	p.fill("#schema", `{"type":"object","properties":{"colour":{"type":"string"}},"required":["colour"]}`)
	p.ask("What colour is it?")
	p.see(".turn pre .key", "colour")
}

func TestAToolCallCanBeAnswered(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("playground")
	p.press("Tools")
	p.fill("#tools", `[{"name":"weather","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}]`)
	p.ask("Is it raining?")
	p.fill(".tool-results textarea", "Dry, 21 degrees")
	p.reload()
	p.press("Send the result")
	p.see(".tool .result", "Dry, 21 degrees")
	p.see(".prose", "weather returned")
	p.expectCount(".tool-results", 0)
}

// noisyPhoto returns the path of a PNG of more than 200 kB.
func noisyPhoto(t *testing.T) string {
	photo := image.NewGray(image.Rect(0, 0, 500, 500))
	_, _ = rand.NewChaCha8([32]byte{}).Read(photo.Pix)
	var encoded bytes.Buffer
	check.NoError(t, png.Encode(&encoded, photo))
	return writeFile(t, "photo.png", encoded.String())
}

func TestCopiedRequestsWork(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.open("playground")
	p.fill("#prompt", "What's $HOME in \"quotes\"?\nJSON\n`id`")
	p.attach(noisyPhoto(t))

	request := writeFile(t, "request.json", p.copyAs("JSON"))
	check.Contains(t, s.agx(nil, "run", "--simulate", request), "stream.completed")

	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not on PATH")
	}
	shell := exec.Command("sh", writeFile(t, "pasted.sh", p.copyAs("curl")))
	shell.Env = append(shell.Environ(), "no_proxy=*")
	reply, err := shell.Output()
	check.NoError(t, err)
	check.Contains(t, reply, "What's $HOME in", "stream.completed")
}

// stubClipboard has what is copied go to the page's variable "copied", since tests that run in parallel share a clipboard.
func (p *tab) stubClipboard() {
	p.t.Helper()
	p.run(`window.copied = ""; navigator.clipboard.writeText = async (text) => { copied = text }; undefined`)
}

// copyAs has the playground copy its request in a format.
func (p *tab) copyAs(format string) string {
	p.t.Helper()
	p.stubClipboard()
	p.press("Copy as " + format)
	p.await("copied")
	return evaluate[string](p, "copied")
}

func TestADraftSurvives(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("playground")
	p.ask("Hello")
	p.fill("#system", "Be brief.")
	p.fill("#prompt", "Half a thought")
	p.attach(example("receipt.png"))
	for _, leave := range []func(){
		func() { p.press("Details"); p.see("a", "Continue"); p.run("history.back()") },
		func() { p.press("Usage"); p.see("h1", "Usage"); p.press("Playground") },
		p.reload,
	} {
		leave()
		p.expectValue("#prompt", "Half a thought")
		p.expectValue("#system", "Be brief.")
		p.see(".chips", "receipt.png")
		p.see(".turn.user", "Hello")
	}
}

func TestMistakesAreExplainedWhereOneWrites(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	s := serve(t, models.url)
	p := s.openAtWidth(s.throughRestarts(), "playground", phoneWidth)
	p.expected = []string{"status of 400", "status of 502", "ERR_"}
	p.press("Settings")
	p.press("More keys")
	for typed, explanation := range map[string]string{
		`{maxTokens`:        "not valid JSON",
		`{"Model": "x"}`:    `the form sets "Model"`,
		`{"messages": []}`:  `the form sets "messages"`,
		`{"maxTokens": -1}`: "maxTokens",
	} {
		p.fill("#more", typed)
		p.say("Hello")
		p.seeOnScreen(".composer [role=alert]", explanation)
		p.expectValue("#prompt", "Hello")
	}
	check.Equal(t, "conversations", s.count("conversations"), 0)

	p.fill("#more", `{"stream": false}`)
	p.ask("Hello")
	p.see(".prose", "Hello")
	p.expectCount(".notice.failed", 0)

	models.Inject(agxtest.Fault{Status: http.StatusUnauthorized})
	p.ask("Again")
	p.seeOnScreen(".notice.failed", "The server's key for openai was refused")

	s.stop()
	p.say("Anyone there?")
	p.seeOnScreen(".composer [role=alert]", "The server did not answer")
	p.expectValue("#prompt", "Anyone there?")
}

func TestAReplyGoesOnWhileItsPageIsLeft(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	models.Inject(stall)
	p := serve(t, models.url).open("playground")
	p.say("Tell a long story")
	p.see(".draft .prose", "This is")
	p.visit("usage")
	p.press("Playground")
	p.see(".draft .prose", "This is")
	p.expectValue("#prompt", "")

	p.fill("#prompt", "The next thought")
	p.press("Stop")
	p.see(".call .notice", "It was stopped")
	p.expectCount(".draft", 0)
	p.reload()
	p.expectValue("#prompt", "The next thought")
}

func TestAComparisonStaysInStep(t *testing.T) {
	t.Parallel()
	answer := func(prompt agxtest.Prompt) *agxtest.Answer {
		if prompt.API == "messages" {
			return &agxtest.Answer{Text: verdict}
		}
		return &agxtest.Answer{Text: "Yes."}
	}
	p := serve(t, startProvider(t, agxtest.SimulatorOptions{Answer: answer}).url).open("playground")
	p.fill("#second", "claude-haiku-5-5")
	p.ask("Is it allowed?")
	p.ask("Are you sure?")
	p.await(`((turns) => Math.abs(turns[1].offsetTop - turns[3].offsetTop) < 2)(document.querySelectorAll(".turn.user"))`)

	p.press("Edit")
	p.fill("dialog textarea", "Is it cheap?")
	p.pressIn("dialog", "Send")
	p.see(".lane-thread:first-child .turn.user", "Is it cheap?")
	p.see(".lane-thread:last-child .turn.user", "Is it cheap?")
	p.expectCount(".call", 2)
	p.run("history.back()")
	p.expectCount(".call", 4)

	// A turn that the second model missed is in its thread when it comes back.
	p.fill("#second", " ")
	p.say("Between us")
	p.expectCount(".lane-thread:first-child .call", 3)
	p.see(".composer .primary:not([aria-disabled])", "")
	p.fill("#second", "claude-haiku-5-5")
	p.ask("Both again")
	p.see(".lane-thread:last-child .turn.user", "Between us")
}

func TestAnEmptyReplySaysSo(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(exchange("blank", "Hello", "", time.Now()))
	p := s.open("playground?conversation=blank")
	p.see(".turn", "The model returned nothing")
	p.fill("#model", "claude-haiku-5-5")
	p.ask("Hello?")
	p.ask("Anyone?")
	p.expectCount(".call .notice", 1)
}

func TestAMessageOnItsWayIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	requests := s.behindGate("POST /api/v1/requests")
	p := s.openAt(requests.origin, "playground")
	p.say("Take your time")
	p.await(`location.hash.includes("conversation=")`)
	p.visit("usage")
	p.run("history.back()")
	p.see(".turn.user", "Take your time")
	p.expectValue("#prompt", "")

	requests.open()
	p.see(".call", "")
	p.see(".composer .primary:not([aria-disabled])", "")
	p.reload()
	p.expectValue("#prompt", "")
}

func TestSendAndStopKeepTheirPlacesOnAPhone(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	models.Inject(stall)
	p := serve(t, models.url).open("playground")
	p.do(chromedp.EmulateViewport(320, windowHeight))
	send := p.boxOf(".composer button", "Send")
	p.say("Tell a long story")
	p.see(".draft .prose", "This is")
	p.seeOnScreen(".composer button", "Stop")
	check.Equal(t, "where Send is", p.boxOf(".composer button", "Send").X, send.X)
}

func TestAComparisonOnAPhoneFollowsItsEnd(t *testing.T) {
	t.Parallel()
	long := func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: strings.Repeat("A line.\n\n", 40)} }
	p := serve(t, startProvider(t, agxtest.SimulatorOptions{Answer: long, Delay: 10 * time.Millisecond}).url).open("playground")
	p.fill("#second", "claude-haiku-5-5")
	p.do(chromedp.EmulateViewport(phoneWidth, windowHeight))
	p.ask("Go on")
	p.seeOnScreen(".lane-thread:last-child .call", "")
}
