package live

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	localKey = "agx-live-key"
	// localContext is the chat server's context window, in tokens.
	localContext = 1024
)

var serverAttributes *syscall.SysProcAttr

// server is a model server's process, on loopback.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}
}

func cached(path string) string { return filepath.Join(os.Getenv("AGX_LIVE_CACHE"), path) }

// startChat decodes greedily, so that a run can be repeated.
func startChat(more ...string) (*server, error) {
	return startLlama("chat.gguf", append(more,
		"--ctx-size", strconv.Itoa(localContext), "--temp", "0", "--jinja", "--chat-template-file", "models/tools.jinja")...)
}

func startEmbedding() (*server, error) { return startLlama("embedding.gguf", "--embeddings") }

func startLlama(model string, args ...string) (*server, error) {
	return start("llama.cpp/bin/llama-server", model, append(args, "--parallel", "1", "--api-key", localKey)...)
}

// startTranscription shrinks the audio window from 30 seconds to under 8, as conda-forge's build has no AVX.
func startTranscription() (*server, error) {
	return start("whisper.cpp/bin/whisper-server", "transcription.bin",
		"--inference-path", "/v1/audio/transcriptions", "--audio-ctx", "384", "--no-language-probabilities")
}

// start returns once the model is loaded. It uses one thread, since several crawl on a busy machine.
func start(program, model string, args ...string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	args = append(args, "--model", cached("models/"+model), "--host", "127.0.0.1", "--port", port, "--threads", "1")
	var log bytes.Buffer
	s := &server{url: "http://127.0.0.1:" + port, cmd: exec.CommandContext(context.Background(), cached(program), args...), exited: make(chan struct{})}
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.SysProcAttr = &log, &log, serverAttributes
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; e2e/live/run installs the servers", err)
	}
	go func() {
		_ = s.cmd.Wait() // it ends by being killed, or else its log says why
		close(s.exited)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for !s.healthy(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-s.exited:
		case <-ctx.Done():
		}
		s.kill()
		return nil, fmt.Errorf("%s did not become ready:\n%s", program, &log)
	}
	return s, nil
}

func freePort() (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func (s *server) healthy(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/health", nil)
	if err != nil {
		return false
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer res.Body.Close()
	return res.StatusCode == http.StatusOK
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.exited
}
