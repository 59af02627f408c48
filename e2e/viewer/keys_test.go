package viewer

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// newestKey returns the last key that was made.
func (s *site) newestKey() store.Key {
	s.t.Helper()
	var keys []store.Key
	check.NoError(s.t, json.Unmarshal([]byte(s.agx(nil, "keys", "list", "--json")), &keys))
	return keys[len(keys)-1]
}

func TestManagingKeysByKeyboardOnAPhone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.signIn("keys", s.agx(nil, "keys", "create", "--name", "root", "--scope", "admin"))
	p.expected = append(p.expected, "status of 400")
	p.do(chromedp.EmulateViewport(phoneWidth, windowHeight))
	p.see("nav a", "Keys")
	p.see("tbody tr", "root (yours)")

	p.press("New key")
	p.expectFocus("[name=name]", "")
	p.keys("till\tgpt-*, claude-*\t\t\tEach m\t60\r")
	p.see("form [role=alert]", "a period needs a cap")
	p.fill("[name=owner]", "shop")
	p.fill("[name=values]", "plan=gold")
	p.run(`document.querySelector("[name=expires_at]").value = "2999-01-02T03:04"`)
	p.fill("[name=cap_usd]", "2.5")
	p.keys("\r")

	p.see("dialog", "cannot be shown again")
	secret := p.text("dialog pre")
	p.run(`navigator.clipboard.writeText = async (text) => void (window.copied = text)`)
	p.keys("\r")
	check.Equal(t, "what was copied", awaitValue[string](p, "window.copied"), secret)
	p.press("Done")
	p.expectCount("dialog", 0)
	p.expectFocus("button", "New key")
	check.Lacks(t, evaluate[string](p, "document.body.innerHTML + JSON.stringify([sessionStorage, localStorage])"), secret)
	check.Contains(t, p.text("tbody tr"), "till", "owner shop", "gpt-*, claude-*", "60 requests a minute", "plan=gold",
		"$0.00 of $2.50 a month", "Resets", "active", "2999")
	till := s.newestKey()
	wantExpiry := evaluate[int64](p, `new Date("2999-01-02T03:04").getTime()`)
	check.Equal(t, "the expiry", till.ExpiresAt, time.UnixMilli(wantExpiry).UTC())

	// Someone else changes a field that this form leaves alone.
	p.pressIn("tbody tr:first-child", "Edit")
	p.expectValue("[name=cap_usd]", "2.5")
	s.agx(nil, "keys", "update", till.ID, "--per-minute", "7")
	p.run(`document.querySelector("[name=models]").value = ""`)
	p.fill("[name=cap_usd]", "10")
	p.keys("\r")
	p.see("tbody tr", "of $10.00 a month")
	p.expectFocus("#edit-"+till.ID, "Edit")
	edited := s.newestKey()
	check.Equal(t, "the models", edited.Models, nil)
	check.Equal(t, "the rate", edited.PerMinute, 7)
	check.Equal(t, "the expiry", edited.ExpiresAt, till.ExpiresAt)

	p.keys("\t\r")
	p.see("dialog", "Revoke till?")
	p.press("Go back")
	p.expectCount("dialog", 0)
	check.Equal(t, "when it was revoked", s.newestKey().RevokedAt, time.Time{})
	p.pressIn("tbody tr:first-child", "Revoke")
	p.press("Revoke it")
	p.see(".badge", "revoked")
	p.expectCount("tbody tr:first-child button", 0)
}

func TestTheFirstKeySignsItsMakerIn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.open("keys")
	p.expected = []string{"status of 401"}
	p.see(".empty", "No keys yet")
	p.press("New key")
	p.see("form .notice", "everyone who uses this server needs one")
	p.keys("me\r")
	p.see("dialog", "This tab is signed in")
	p.see("dialog pre", "agx_")
	p.press("Done")
	p.see("#caller", "me · admin")
	p.see("tbody tr", "me (yours)")

	p.press("Revoke")
	p.see("dialog", "You are signed in with it")
	p.press("Revoke it")
	p.see("h1", "Sign in")
}

func TestALateRefusalOfTheStreamDoesNotLoseTheFirstKey(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	stream := s.behindGate("POST /viewer/live")
	p := s.openAt(stream.origin, "keys")
	p.expected = []string{"status of 401"}
	stream.awaitRequest()
	p.press("New key")
	p.keys("me\r")
	p.see("dialog pre", "agx_")

	stream.open()
	p.settle()
	p.press("Done")
	p.see("#caller", "me · admin")
}

func TestOnlyAnAdminIsOfferedKeys(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.signIn("keys", s.agx(nil, "keys", "create", "--scope", "call,approve,mint"))
	p.see(".empty", "needs the scope admin")
	check.Lacks(t, p.text(".bar nav"), "Keys")
	p.expectCount("main button", 0)
}
