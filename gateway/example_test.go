package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store/sqlite"
)

// A client of Anthropic's API is answered by whichever model the program's client has.
func ExampleNew() {
	folder, err := os.MkdirTemp("", "agx")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	st, err := sqlite.Open(context.Background(), filepath.Join(folder, "agx.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()

	client := agxtest.Script(agxtest.Reply{Text: "Paris."}).Client()
	srv, err := server.New(server.Options{Client: client, Store: st})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/", srv)
	mux.Handle("/v1/", gateway.New(srv, gateway.Options{}))
	web := httptest.NewServer(mux)
	defer web.Close()

	body := `{"model": "any", "max_tokens": 100, "messages": [{"role": "user", "content": "The capital of France?"}]}`
	reply, err := web.Client().Post(web.URL+"/v1/messages", "application/json", strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer reply.Body.Close()

	var message struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	if err := json.NewDecoder(reply.Body).Decode(&message); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Status, message.Content[0].Text)
	// Output: 200 OK Paris.
}
