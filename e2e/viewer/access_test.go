package viewer

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestSignIn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	s.agx(nil, "keys", "create")
	p := s.open("conversations/showcase")
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	advised := strings.Fields(p.text(".signin pre"))
	key := s.agx(nil, advised[1:]...)
	p.keys("wrong\r")
	p.see("[role=alert]", "unknown or revoked")
	p.keys(key + "\r")
	p.seeImage()
	p.reload()
	p.see("h1", "Is this lunch")

	p.see("#caller", "YOU · admin")

	p.visit("playground")
	p.fill("#prompt", "A private draft")
	command := p.copyAs("curl")
	check.Contains(t, command, "Bearer $AGX_KEY")
	shownOrKept := evaluate[string](p, "document.body.innerText + location.href + document.cookie + JSON.stringify(localStorage)")
	check.Lacks(t, command+shownOrKept, key)

	other := s.open("conversations")
	other.expected = p.expected
	other.see("tbody", "Is this lunch")
	p.press("Sign out")
	other.see("h1", "Sign in")
	p.see("h1", "Sign in")
	check.Lacks(t, evaluate[string](p, "JSON.stringify(sessionStorage)"), key, "A private draft")
}

func TestAKeyThatIsHandedOverLateSignsIn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	key := s.agx(nil, "keys", "create")
	p := s.open("usage")
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	// This stands for another tab, which was too busy to answer in time.
	p.run(script(`new BroadcastChannel("agx-key /").postMessage({type: "offer", key: %s})`, key))
	p.see("h1", "Usage")
}

// signIn opens a tab with a key.
func (s *site) signIn(route, key string) *tab {
	s.t.Helper()
	p := s.open(route)
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	p.keys(key + "\r")
	p.see("#signout", "")
	p.await(drawn)
	return p
}

func TestAKeyIsToldWhatItCannotSeeOrDo(t *testing.T) {
	t.Parallel()
	team := strings.Replace(payingTeam, "approval: true", "approval: false", 1) + "limits: {steps: 1}"
	s := serve(t, "", writeFile(t, "short.yaml", team), writeFile(t, "pay.yaml", payingTeam))
	s.store(showcase(t))
	p := s.signIn("conversations", s.agx(nil, "keys", "create", "--owner", "shop", "--name", "till"))
	p.see("#caller", "till · owner shop")
	p.see(".empty", `only what belongs to the owner "shop"`)

	for team, words := range map[string]string{"pay": "needs the scope approve", "short": "takes a key with the scope admin"} {
		p.visit("runs")
		p.choose(".composer select", team)
		p.fill("#prompt", "Pay the rent")
		p.press("Start the run")
		p.see(".decision, .standstill", words)
	}
}
