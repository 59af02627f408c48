package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// providerKey is what the gateways send to the provider, which takes any.
const providerKey = "bench-provider-key"

// contender is one way to the provider: through a gateway, or direct.
type contender struct {
	name   string
	url    string
	key    string
	client *http.Client
	// pid and logPath are its process's.
	pid     int
	logPath string
	// calls counts the requests that were made for it, and numbers them.
	calls int
}

// newContender returns one whose client keeps its connections, and asks for no compression.
func newContender(name, port, key string) *contender {
	return &contender{
		name:   name,
		url:    "http://" + net.JoinHostPort(loopback, port),
		key:    key,
		client: &http.Client{Transport: &http.Transport{DisableCompression: true}},
	}
}

// timing is how long a call took.
type timing struct {
	// toContent ends at a stream's first text, and is zero for a whole reply.
	toContent time.Duration
	toEnd     time.Duration
}

// call makes one request, and checks its reply once the clock has stopped. In a stream, onContent is called at the
// first text.
func (c *contender) call(ctx context.Context, req request, onContent func()) (timing, error) {
	start := time.Now()
	body, err := c.open(ctx, http.MethodPost, chatPath, req.body)
	if err != nil {
		return timing{}, err
	}
	defer body.Close()

	var took timing
	var reply bytes.Buffer
	if req.work.streamed {
		if err := readToContent(body, &reply); err != nil {
			return timing{}, err
		}
		took.toContent = time.Since(start)
		onContent()
	}
	if _, err := reply.ReadFrom(body); err != nil {
		return timing{}, err
	}
	took.toEnd = time.Since(start)
	return took, checkReply(req, reply.Bytes())
}

// readToContent reads a stream until the reply's first word has come. It looks for the bytes, since to decode events
// would add to the time.
func readToContent(body io.Reader, reply *bytes.Buffer) error {
	piece := make([]byte, 4096)
	for {
		n, err := body.Read(piece)
		reply.Write(piece[:n])
		if bytes.Contains(reply.Bytes(), []byte(firstWord)) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the stream had no text: %w\n%s", err, reply)
		}
	}
}

// open returns the body of a successful reply, which the caller closes.
func (c *contender) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+c.key)
	res, err := c.client.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		defer res.Body.Close()
		text, _ := io.ReadAll(res.Body) // the status says enough if this fails
		return nil, fmt.Errorf("%s: %s: %s", path, res.Status, text)
	}
	return res.Body, nil
}

// fetch is like open, but sends no body, and reads all of the reply.
func (c *contender) fetch(ctx context.Context, method, path string) ([]byte, error) {
	body, err := c.open(ctx, method, path, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
