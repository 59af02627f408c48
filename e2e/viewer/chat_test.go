package viewer

import (
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

func TestAHandoffAndAQuestionInTheViewer(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "desk.yaml", `start: front
agents:
  front: {model: gpt-6-luna, handoffs: [billing]}
  billing: {model: claude-sonnet-5-5, tools: [verify]}
tools:
  verify: {command: [sh, -c, 'test "$AGX_ANSWERS" = "[]" && { echo Which account?; exit 3; }; echo "$AGX_ANSWERS"'], asks: true}
`))
	p := s.open("runs/" + s.post("runs", object{"prompt": "Refund me"}))
	p.see(".thread", "billing has the user now")
	p.see(".decision", "Which account?")
	p.press("Answer")
	p.see(".decision [role=alert]", "Write an answer first")
	p.fill(".decision input", "Number 17")
	p.press("Answer")
	p.see(".heading .badge", "completed")
	p.see(".result", "Number 17")
}

// startSupport builds examples/support, and returns its address once it answers.
func startSupport(t *testing.T) string {
	folder := t.TempDir()
	build := exec.Command("go", "build", "-o", folder, "./examples/support")
	build.Dir = harness.Root()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	check.NoError(t, free.Close())

	cmd := exec.CommandContext(t.Context(), filepath.Join(folder, "support"), "-addr", free.Addr().String())
	cmd.Dir = folder
	cmd.Env = []string{"HOME=" + folder, "AGX_STORE=agx.db", "OPENAI_BASE_URL=http://127.0.0.1:9/v1", "ANTHROPIC_BASE_URL=http://127.0.0.1:9"}
	check.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	address := "http://" + free.Addr().String()
	harness.Await(t, "the example listens", func() bool {
		reply, err := http.Get(address)
		return err == nil && reply.Body.Close() == nil
	})
	return address
}

func TestTheSupportExamplesPage(t *testing.T) {
	t.Parallel()
	p := serve(t, "").open("runs") // only for its tab
	address := startSupport(t)
	say := func(text string) {
		p.fill("#text", text)
		p.press("Send")
	}

	p.do(chromedp.Navigate(address))
	p.see("#desk", "Nothing waits")
	say("Refund $20")
	p.see("#log", "Paid $20.00 to acme/ann")
	say("And $250")
	p.see("#desk", `refund {"usd":250}`)
	say("Are you there?")
	p.see("#log", "This is billing")

	p.do(chromedp.Navigate(address))
	p.see("#log", "This is billing")
	p.expectCount(`#log [data-who="you"]`, 3)
	p.see("#desk", "refund")
	p.press("approve")
	p.see("#log", "The manager has decided. Paid $250.00")
	p.see("#desk", "Nothing waits")
	p.do(chromedp.Navigate("about:blank")) // the example ends before the tab does, which would cut its stream
}
