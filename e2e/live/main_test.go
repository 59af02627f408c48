package live

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
)

// localServers starts the server for a type of request when a test first needs it.
var localServers = map[agx.RequestType]func() (*server, error){
	agx.TypeText:          shared(func() (*server, error) { return startChat() }),
	agx.TypeEmbedding:     shared(startEmbedding),
	agx.TypeTranscription: shared(startTranscription),
}

var running []*server

func shared(start func() (*server, error)) func() (*server, error) {
	return sync.OnceValues(func() (*server, error) {
		s, err := start()
		if err == nil {
			running = append(running, s)
		}
		return s, err
	})
}

func TestMain(m *testing.M) {
	for _, host := range chosenHosts() {
		if variable, hosted := keyVariables[host]; !hosted && host != local {
			refuse("AGX_LIVE has %q, but takes local, openai and claude", host)
		} else if hosted && os.Getenv(variable) == "" {
			refuse("AGX_LIVE has %s, which needs %s", host, variable)
		}
	}
	m.Run()
	for _, s := range running {
		s.kill()
	}
}

func refuse(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(2)
}

func chosenHosts() []string {
	return strings.FieldsFunc(os.Getenv("AGX_LIVE"), func(r rune) bool { return r == ',' || r == ' ' })
}

func chosen(host string) bool { return slices.Contains(chosenHosts(), host) }
