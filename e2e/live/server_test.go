package live

import (
	"bytes"
	"context"
	"errors"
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

// serverAttributes is set only where a process can be made to die with its parent.
var serverAttributes *syscall.SysProcAttr

// server is a model server's process, on loopback.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// cached returns a path in the folder where the run script puts the servers and the models.
func cached(path string) string { return filepath.Join(os.Getenv("AGX_LIVE_CACHE"), path) }

// startChat decodes greedily, so that a run can be repeated.
func startChat(more ...string) (*server, error) {
	args := append(more,
		"--ctx-size", strconv.Itoa(localContext), "--temp", "0", "--jinja", "--chat-template-file", "models/tools.jinja")
	return startLlama("chat.gguf", args...)
}

func startEmbedding() (*server, error) { return startLlama("embedding.gguf", "--embeddings") }

func startLlama(model string, args ...string) (*server, error) {
	args = append(args, "--parallel", "1", "--api-key", localKey)
	return start("llama.cpp/bin/llama-server", model, args...)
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
	cmd := exec.Command(cached(program), args...)
	cmd.Stdout = &log
	cmd.Stderr = &log
	cmd.SysProcAttr = serverAttributes
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; e2e/live/run installs the servers", err)
	}

	s := &server{url: "http://127.0.0.1:" + port, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it ends by being killed, or else its log says why
		close(s.exited)
	}()
	if err := s.awaitHealthy(); err != nil {
		s.kill()
		return nil, fmt.Errorf("%s did not become ready: %w\n%s", program, err, &log)
	}
	return s, nil
}

func (s *server) awaitHealthy() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for !s.healthy(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-s.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return strconv.Itoa(port), listener.Close()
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
