package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agx-framework/agx/internal/playback"
)

// Recorder saves the exchanges of its [Recorder.Client] in a folder. It is safe for concurrent use, and needs no
// closing: a reply is saved by the time that its body has ended or been closed.
//
// The first reply to a request replaces whatever the folder had for that request, and later ones are added. No other
// file is touched, so several recorders and processes can share a folder.
type Recorder struct {
	dir    string
	client http.Client
	next   http.RoundTripper

	mu sync.Mutex
	// afters holds, by a request's key, outcome.after for each reply in its file. The replies are only there, so that a
	// server can record for days.
	afters map[string][]int
	// earlier holds, by the same key, the names of the files that were there before.
	earlier map[string][]string
	err     error
}

// outcome is a reply, with its place among those to the same request.
type outcome struct {
	reply reply
	// after counts those that had ended when its call began. Calls with the same count were in flight together, and are
	// put in the order of their text, which does not depend on who was first.
	after int
}

// NewRecorder makes the folder if it must, and returns a Recorder that sends its requests through a client. Nil is
// [http.DefaultClient]. A folder that cannot be written gives an *agx.Error of kind invalid_input.
func NewRecorder(dir string, through *http.Client) (*Recorder, error) {
	if dir == "" {
		return nil, errNoFolder
	}
	if err := prepareFolder(dir); err != nil {
		return nil, err
	}
	names, err := listFiles(dir)
	if err != nil {
		return nil, err
	}

	r := &Recorder{
		dir:     dir,
		client:  *cmp.Or(through, http.DefaultClient),
		afters:  map[string][]int{},
		earlier: map[string][]string{},
	}
	r.next = cmp.Or(r.client.Transport, http.DefaultTransport)
	r.client.Transport = playback.Recording{RoundTripper: recordingTransport{r}}
	for _, name := range names {
		if found, err := readFile(dir, name); err == nil { // a damaged file is what people record again to mend
			key := found.Request.key()
			r.earlier[key] = append(r.earlier[key], name)
		}
	}
	return r, nil
}

// Client returns the client whose exchanges are recorded. It hands on each reply as it arrives, and unchanged.
func (r *Recorder) Client() *http.Client { return &r.client }

// Err returns the first failure to save a recording, or nil. Such a failure does not fail the call, which has been paid
// for, so ask once the calls are over.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

type recordingTransport struct{ *Recorder }

func (r recordingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if fetchesCredentials(req) {
		return r.next.RoundTrip(req)
	}
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	c := newCall(req, body)
	after := r.countOutcomes(c.key)

	onward := req.Clone(req.Context())
	if len(body) > 0 {
		onward.Body = io.NopCloser(bytes.NewReader(body))
	} else {
		onward.Body = nil
	}
	res, err := r.next.RoundTrip(onward)
	if err != nil {
		r.save(c, outcome{reply{Cut: cutIn(req.Context())}, after})
		return nil, err
	}

	got := headOf(req, res, c.secrets)
	res.Body = &copiedBody{ctx: req.Context(), source: res.Body, ended: func(body []byte, why cut) {
		got.Cut = why
		got.setBody(body, req.URL.Path)
		r.save(c, outcome{got, after})
	}}
	return res, nil
}

// cutIn says who has ended a call that failed.
func cutIn(ctx context.Context) cut {
	if ctx.Err() != nil {
		return cutAbandoned
	}
	return cutBroken
}

func (r *Recorder) countOutcomes(key string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.afters[key])
}

func (r *Recorder) save(c *call, o outcome) {
	o.reply.Host = c.host
	o.reply.Agent = c.agent
	c.secrets.maskReply(&o.reply)
	var err error
	o.reply, err = o.reply.rewritten(c.standIns.hide)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = r.add(c, o)
	}
	r.err = cmp.Or(r.err, err)
}

// add writes a request's file anew, with one more reply. The caller holds the lock.
func (r *Recorder) add(c *call, o outcome) error {
	name := c.request.fileName(c.key)
	outcomes := r.savedOutcomes(c.key, name)
	o.after = min(o.after, len(outcomes)) // the file may have been begun anew
	at, _ := slices.BinarySearchFunc(outcomes, o, func(a, b outcome) int {
		if a.after != b.after {
			return a.after - b.after
		}
		return bytes.Compare(encode(a.reply), encode(b.reply))
	})
	outcomes = slices.Insert(outcomes, at, o)

	file := recording{Format: formatVersion, Request: c.request}
	var afters []int
	for _, o := range outcomes {
		file.Replies = append(file.Replies, o.reply)
		afters = append(afters, o.after)
	}
	if err := writeFile(r.dir, name, file.text()); err != nil {
		return err
	}
	r.afters[c.key] = afters
	return r.removeEarlier(c.key, name)
}

// savedOutcomes reads back what this recorder has saved of a request. A file that has been removed or damaged since is
// begun anew, and the replies of one that has been replaced count as earlier than any to come.
func (r *Recorder) savedOutcomes(key, name string) []outcome {
	afters := r.afters[key]
	if afters == nil {
		return nil
	}
	file, err := readFile(r.dir, name)
	if err != nil {
		return nil
	}
	if len(file.Replies) != len(afters) {
		afters = make([]int, len(file.Replies))
	}
	var outcomes []outcome
	for i, saved := range file.Replies {
		outcomes = append(outcomes, outcome{saved, afters[i]})
	}
	return outcomes
}

// removeEarlier removes the recordings of a request that a person had given another name.
func (r *Recorder) removeEarlier(key, kept string) error {
	names := r.earlier[key]
	delete(r.earlier, key)
	for _, name := range names {
		found, err := readFile(r.dir, name) // it may have been replaced since
		if name == kept || err != nil || found.Request.key() != key {
			continue
		}
		if err := os.Remove(filepath.Join(r.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// copiedBody hands on a body, and calls ended once with a copy of all that was read.
type copiedBody struct {
	ctx    context.Context
	source io.ReadCloser

	// mu is needed because a time limit closes a body while it is being read.
	mu    sync.Mutex
	read  []byte
	ended func(body []byte, why cut)
}

func (b *copiedBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.mu.Lock()
	b.read = append(b.read, p[:n]...)
	b.mu.Unlock()

	if err == io.EOF { // a failure that wraps it is no end
		b.end("")
	} else if err != nil {
		b.end(cutIn(b.ctx))
	}
	return n, err
}

func (b *copiedBody) Close() error {
	b.end(cutAbandoned)
	return b.source.Close()
}

func (b *copiedBody) end(why cut) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil {
		b.ended(b.read, why)
		b.ended = nil
	}
}
