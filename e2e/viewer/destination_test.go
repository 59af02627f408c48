package viewer

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// serveWithLocalModels has the provider ollama at a simulator of its own, and a default model.
func serveWithLocalModels(t *testing.T, model string) (s *site, cloud, local provider) {
	cloud = startProvider(t, agxtest.SimulatorOptions{})
	local = startProvider(t, agxtest.SimulatorOptions{})
	s = serve(t, cloud.url)
	s.stop()
	configuration := writeFile(t, "agx.yaml", "model: "+model+"\nproviders: {ollama: {base_url: '"+local.url+"/v1'}}")
	s.options.Args = append(s.options.Args, "--config", configuration)
	s.start()
	return s, cloud, local
}

// forget drops the tab's drafts, so that it knows only what another tab would.
func (p *tab) forget() {
	p.run("sessionStorage.clear()")
	p.reload()
}

func TestContinueKeepsTheProvider(t *testing.T) {
	t.Parallel()
	s, cloud, local := serveWithLocalModels(t, "gpt-6-luna")
	s.post("requests", object{"model": "ollama:llama3:8b", "temperature": 0, "messages": message("user", text("A private matter"))})
	p := s.open("conversations")
	p.press("A private matter")
	p.press("Continue")
	p.see(".settings summary", "ollama:llama3:8b")
	p.expectValue("#temperature", "0")
	p.ask("And then?")
	p.press("Regenerate")
	p.see(".facts", "This is a fork")
	p.expectCount(".call", 1)

	check.Equal(t, "requests to the local model", len(local.Requests()), 3)
	check.Equal(t, "requests to OpenAI", len(cloud.Requests()), 0)
	check.Contains(t, local.lastBody(), `"llama3:8b"`)
}

func TestAForkNamesTheModelThatWillAnswer(t *testing.T) {
	t.Parallel()
	s, cloud, local := serveWithLocalModels(t, "gpt-6-luna")
	p := s.open("playground")
	p.expected = []string{"status of 400"}
	p.ask("Nothing private")
	p.fill("#model", "ollama:llama3:8b")
	local.Inject(agxtest.Fault{Status: http.StatusBadRequest})
	p.press("Edit")
	p.fill("dialog textarea", "A private matter")
	p.pressIn("dialog", "Send")
	p.see(".notice.failed", "ollama")

	p.forget()
	p.see(".settings summary", "openai:gpt-6-luna")
	p.press("Try again")
	p.see(".turn:not(.draft) .prose", "A private matter")
	p.see(".settings summary", "ollama:llama3:8b")
	check.Equal(t, "requests to OpenAI", len(cloud.Requests()), 1)
	check.Equal(t, "times that it was sent", strings.Count(local.lastBody(), "A private matter"), 1)
}

func TestAnImageIsMadeAgainByItsOwnProvider(t *testing.T) {
	t.Parallel()
	s, cloud, local := serveWithLocalModels(t, "gpt-6-luna")
	now := time.Now()
	drawn := call(now, "sd", 1, 1)
	drawn["provider"] = "ollama"
	drawn["type"] = "image"
	picture := object{"type": "image", "image_url": "https://example.com/kite.png"}
	messages := []object{message("user", text("A private kite")), message("assistant", picture), message("user", text("Thanks"))}
	s.store(conversation("kite", "A private kite", now, messages, drawn, call(now, "gpt-6-luna", 3, 1)))

	p := s.open("playground?conversation=kite")
	p.expected = []string{"status of 4", "status of 5"}
	p.expectValue("#task", "text")
	p.press("Regenerate")
	p.see(".facts", "This is a fork")
	p.see("main :is(.call, [role=alert])", "")
	check.Equal(t, "requests to OpenAI", len(cloud.Requests()), 0)
	check.Contains(t, local.lastBody(), "A private kite")
}

func TestANewChatBeginsOnTheConfiguredModel(t *testing.T) {
	t.Parallel()
	s, cloud, local := serveWithLocalModels(t, "ollama:llama3:8b")
	p := s.open("playground")
	p.expectValue("#model", "ollama:llama3:8b")
	p.ask("A private matter")
	check.Equal(t, "requests to the local model and to OpenAI", []int{len(local.Requests()), len(cloud.Requests())}, []int{1, 0})
}
