package server_test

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

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store/sqlite"
)

// A program mounts the API beside its own routes.
func Example() {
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
	api, err := server.New(server.Options{Client: client, Store: st})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/llm/", http.StripPrefix("/llm", api))
	web := httptest.NewServer(mux)
	defer web.Close()

	body := `{"model": "any", "messages": [{"role": "user", "content": "What is the capital of France?"}]}`
	reply, err := web.Client().Post(web.URL+"/llm/api/v1/requests", "application/json", strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer reply.Body.Close()

	var res agx.Response
	if err := json.NewDecoder(reply.Body).Decode(&res); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Status, res.Text())
	// Output: 200 OK Paris.
}
