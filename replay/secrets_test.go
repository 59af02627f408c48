package replay_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/bedrock"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/replay"
)

// serveEcho refuses each request with all that it held.
func serveEcho(t *testing.T) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		w.Header().Set("Set-Cookie", "session=HIDDEN-cookie-1")
		w.WriteHeader(http.StatusUnauthorized)
		message := fmt.Sprint(req.URL, req.Header, string(body))
		_ = json.NewEncoder(w).Encode(map[string]map[string]string{"error": {"message": message}})
	}))
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	check.NoError(t, err)
	return address
}

func TestNoSecretIsKeptAndNoneIsNeeded(t *testing.T) {
	dir := t.TempDir()
	req := ask("m", "Hello")
	options := `{"api_key":"HIDDEN-option-1","servers":[{"url":"https://mcp.example/HIDDEN0123456789012345678/sse?token=HIDDEN-url-2",
		"headers":{"X-Team":"HIDDEN-team"}}]}`
	req.ProviderOptions = map[string]json.RawMessage{"chat": json.RawMessage(options)}
	live := openaichat.New(openaichat.Config{
		BaseURL: "http://ann:HIDDEN-login-1@" + serveEcho(t).Host + "/HIDDEN-path-0123456789/v1?code=HIDDENquery&api-version=2",
		APIKey:  "HIDDEN-key-1",
		HTTP: agx.HTTPOptions{
			Client:    recorderOf(t, dir, nil),
			KeyHeader: "X-Gate",
			Headers:   map[string]string{"X-Tenant": "HIDDENtenant", "Cookie": "id=HIDDEN-cookie-2"},
		},
	})
	_, err := send(t, testkit.ClientOf(t, "chat", live), req)
	check.ErrorIs(t, err, agx.KindAuthentication)
	check.Lacks(t, textIn(t, dir), "HIDDEN", "YW5uOkhJRERFTi1sb2dpbi0x")
	check.Contains(t, textIn(t, dir), `"/v1/chat/completions?api-version=2"`, "X-Gate:[****]")

	req.ProviderOptions["chat"] = json.RawMessage(strings.ReplaceAll(options, "HIDDEN", "UNUSED"))
	keyless := openaichat.New(openaichat.Config{
		BaseURL: "http://127.0.0.1:9//v1?code=&api-version=2",
		HTTP:    agx.HTTPOptions{Client: playerOf(t, dir)},
	})
	_, err = send(t, testkit.ClientOf(t, "chat", keyless), req)
	check.ErrorIs(t, err, agx.KindAuthentication)
}

func TestASignatureIsNotKept(t *testing.T) {
	dir := t.TempDir()
	sign := func(req *http.Request, _ []byte, _ string) error {
		req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=AKIAHIDDEN0123456789/20270101/r/bedrock/aws4_request, "+
			"Signature=HIDDEN0123456789abcdef")
		req.Header.Set("X-Amz-Security-Token", "HIDDEN/session+1==")
		return nil
	}
	provider := bedrock.New(bedrock.Config{
		BaseURL:     serveEcho(t).String(),
		Region:      testkit.Region,
		Credentials: bedrock.Credentials{Sign: sign},
		HTTP:        agx.HTTPOptions{Client: recorderOf(t, dir, nil)},
	})
	_, err := send(t, testkit.ClientOf(t, "bedrock", provider), ask("us.amazon.nova-2-lite-v1:0", "Hello"))
	check.Equal(t, "the status", agx.AsError(err).Status, http.StatusUnauthorized)
	check.Lacks(t, textIn(t, dir), "HIDDEN")
}

func TestAKeyThatAStreamRepeatsInPiecesIsMasked(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "HIDDEN-0123456789")
	for _, form := range []string{
		"data: {%s}\n\n", "data:{%s}\n\n", "id: 7\ndata: {%s}\n\n", ":HTTP_STATUS/200\ndata: {%s}\nevent:result\n\n",
		"data: {\ndata: %s}\n\n", "data: {%s}\r\r",
	} {
		var stream string
		for _, piece := range []string{"It is HID", "DEN-01234", "56789, yes."} {
			stream += fmt.Sprintf(form, `"choices":[{"delta":{"content":"`+piece+`"}}]`)
		}
		stream += `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"

		dir := t.TempDir()
		req := ask(local, "Repeat HIDDEN-0123456789")
		req.Stream = true
		live := answer(t, recording(t, dir, testkit.Replying(200, stream)), req)
		check.Equal(t, "the live answer", live.Text(), "It is HIDDEN-0123456789, yes.")
		check.Lacks(t, textIn(t, dir), "HID", "01234", "56789")
		check.Equal(t, "the replayed answer", answer(t, replaying(t, dir), req).Text(), "It is ****, yes.")
	}
}

func TestAStreamThatEndsWithinACharacterIsMaskedToo(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "HIDDEN-0123456789")
	const start = `data: {"text":"It is HIDDEN-01"}` + "\n\n" + `data: {"text":"23456789."}` + "\n\n" + `data: {"text":"`
	dir := t.TempDir()
	_, err := post(t, recorderOf(t, dir, testkit.Replying(200, start+"川"[:2])), "{}")
	check.NoError(t, err)
	got, err := post(t, playerOf(t, dir), "{}")
	check.NoError(t, err)
	check.Contains(t, got, "It is ****")
	check.Lacks(t, got, "HID", "56789")
}

func TestAKeyInAFilesNameIsMasked(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "HIDDEN-0123456789")
	dir := t.TempDir()
	file := &agx.File{Name: "HIDDEN-0123456789.ogg", Data: []byte("OggS\x00\x02 some sound")}
	req := &agx.Request{Model: "openai:whisper-1", File: file}
	answer(t, recording(t, dir, newSimulator().Client().Transport), req)
	check.Lacks(t, textIn(t, dir), "HIDDEN")
	answer(t, replaying(t, dir), req)
}

func TestAnExchangeOfTokensIsNotKept(t *testing.T) {
	dir := t.TempDir()
	exchange := func(client *http.Client) error {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/token", strings.NewReader("a=HIDDEN"))
		check.NoError(t, err)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		res, err := client.Do(req)
		if err != nil {
			return err
		}
		return res.Body.Close()
	}
	recorder := recorderOf(t, dir, testkit.Replying(200, `{"access_token":"HIDDEN"}`))
	check.NoError(t, exchange(recorder))
	check.Equal(t, "the files", filesIn(t, dir), map[string]string{})

	_, err := post(t, recorder, `{"subjectToken":"HIDDEN"}`)
	check.NoError(t, err)
	check.Lacks(t, textIn(t, dir), "HIDDEN")
	check.ErrorIs(t, exchange(playerOf(t, dir)), replay.ErrMiss)
}
