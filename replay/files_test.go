package replay_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/replay"
)

const local = "openai-chat:local-model"

// People commit these files, so this text must keep replaying.
const hello = `{
  "agx_recording": 1,
  "request": {
    "method": "POST",
    "path": "/v1/route",
    "body": {
      "prompt": "Hello",
      "sizes": [1.50,2]
    }
  },
  "replies": [
    {
      "status": 200,
      "headers": {
        "content-type": "text/event-stream"
      },
      "events": [
        {"event":"delta","data":{"z":1.0,"a":"caf\u00e9"}},
        {"raw":"data: [DONE]\n\n"}
      ]
    }
  ]
}
`

const helloBody = `{"prompt":"Hello","sizes":[1.50,2]}`

func TestTheFormat(t *testing.T) {
	dir := t.TempDir()
	_, err := post(t, recorderOf(t, dir, testkit.NewScript(testkit.Canned{
		Headers: map[string]string{"Content-Type": "text/event-stream", "Date": "today", "X-Request-Id": "7", "Set-Cookie": "a=b"},
		Body:    ": waiting\r\n\r\nevent: delta\r\ndata: {\"z\": 1.0, \"a\": \"caf\\u00e9\"}\r\n\r\ndata: [DONE]\r\n\r\n",
	})), helloBody)
	check.NoError(t, err)
	check.Equal(t, "the files", filesIn(t, dir), map[string]string{"route-69f25548507426ed.json": hello})
}

func TestAFileReadsAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		hello,
		"\uFEFF" + strings.ReplaceAll(hello, "\n", "\r\n"),
		testkit.UTF16(binary.LittleEndian, "\uFEFF"+hello),
		strings.NewReplacer(`"prompt": "Hello",`, "", `[1.50,2]`, `[1.50, 2], "prompt": "H\u0065llo"`, `"z":1.0,`, "\n\"z\": 1.0,\n").Replace(hello),
	} {
		dir := t.TempDir()
		write(t, dir, "Greeting.JSON", text)
		write(t, dir, "notes.json", "not even JSON")
		got, err := post(t, playerOf(t, dir), helloBody)
		check.NoError(t, err)
		check.Equal(t, "the stream", got, "event: delta\ndata: {\"z\":1.0,\"a\":\"caf\\u00e9\"}\n\ndata: [DONE]\n\n")
	}
}

func TestFramesCanBeEditedByHand(t *testing.T) {
	for _, model := range []string{testkit.OnConverse, testkit.OnBedrockInvoke} {
		dir := t.TempDir()
		req := ask(model, "Say kite")
		req.Stream = true
		answer(t, recording(t, dir, newSimulator().Client().Transport), req)
		edit(t, dir, func(text string) string { return strings.ReplaceAll(text, "kite", "balloon") })
		req.Messages = []agx.Message{agx.User("Say balloon")}
		check.Contains(t, answer(t, replaying(t, dir), req).Text(), "balloon")
	}
}

func TestABadFolderSaysWhy(t *testing.T) {
	for want, texts := range map[string][]string{
		"has no recordings":         {`{"other":1}`},
		"0.json, line 12":           {strings.Replace(hello, `"replies": [`, "\"replies\": [\n<<<<<<< HEAD", 1)},
		"0.json, line 13":           {strings.Replace(hello, `"status"`, `"staus"`, 1)},
		"replies[0] needs a status": {strings.Replace(hello, `"status": 200,`, "", 1)},
		"may have only one of":      {strings.Replace(hello, `"status": 200,`, `"status": 200, "json": {},`, 1)},
		"has no replies":            {`{"agx_recording":1}`},
		"needs a later version":     {`{"agx_recording":2,"new":1}`},
		"0.json and 1.json":         {hello, hello},
	} {
		dir := t.TempDir()
		for i, text := range texts {
			write(t, dir, strconv.Itoa(i)+".json", text)
		}
		_, err := replay.Open(dir)
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, err.Error(), want)
	}

	dir := t.TempDir()
	_, err := replay.Open(filepath.Join(dir, "absent"))
	check.ErrorIs(t, err, os.ErrNotExist)
	write(t, dir, "file", "")
	_, err = replay.NewRecorder(filepath.Join(dir, "file"), nil)
	check.ErrorIs(t, err, agx.KindInvalidInput)
}

func TestAFailureToSaveKeepsTheReply(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gone")
	recorder, err := replay.NewRecorder(dir, &http.Client{Transport: testkit.Replying(200, "paid for")})
	check.NoError(t, err)
	check.NoError(t, os.Remove(dir))
	got, err := post(t, recorder.Client(), "{}")
	check.NoError(t, err)
	check.Equal(t, "the reply", got, "paid for")
	check.ErrorIs(t, recorder.Err(), os.ErrNotExist)
}

func TestOtherBodiesComeBack(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(`{"n":1}`))
	check.NoError(t, zipper.Close())
	replies := map[string]testkit.Canned{`{"n":1}`: {Headers: map[string]string{"Content-Encoding": "gzip"}, Body: zipped.String()}}
	for _, body := range []string{"", "Two\r\nlines", "\x00\xff\x01", "{\"a\":1}\n{\"a\": 2}\n", "{\"a\":1}\n[2]\n", `{"a":1,"a":"\ud83d"}`, "data: {"} {
		replies[body] = testkit.Canned{Body: body}
	}
	for want, canned := range replies {
		dir := t.TempDir()
		_, err := post(t, recorderOf(t, dir, testkit.NewScript(canned)), "\xff")
		check.NoError(t, err)
		edit(t, dir, func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })
		got, err := post(t, playerOf(t, dir), "\xff")
		check.NoError(t, err)
		check.Equal(t, "the body", got, want)
	}
}

func answers(t *testing.T, client *agx.Client, prompts ...string) (texts []string) {
	for _, prompt := range prompts {
		texts = append(texts, answer(t, client, ask(local, prompt)).Text())
	}
	return texts
}

func TestRepeatsComeInOrderAndThenTheLast(t *testing.T) {
	dir := t.TempDir()
	answers(t, recording(t, dir, testkit.NewScript(saying("c"), saying("other"), saying("b"), saying("a"))), "Hi", "Bye", "Hi", "Hi")
	check.Equal(t, "the answers", answers(t, replaying(t, dir), "Hi", "Hi", "Hi", "Hi"), []string{"c", "b", "a", "a"})

	for name, text := range filesIn(t, dir) {
		check.NoError(t, os.Remove(filepath.Join(dir, name)))
		write(t, dir, "renamed-"+name, text)
	}
	write(t, dir, "mine.json", "{}")
	answers(t, recording(t, dir, testkit.NewScript(saying("new"))), "Hi")
	check.Equal(t, "the answers", answers(t, replaying(t, dir), "Hi", "Hi", "Bye"), []string{"new", "new", "other"})
	check.Equal(t, "another's file", filesIn(t, dir)["mine.json"], "{}")
}

func TestParallelCallsLeaveTheSameFilesInAnyOrder(t *testing.T) {
	record := func(texts ...string) map[string]string {
		dir := t.TempDir()
		var arrived, callers sync.WaitGroup
		var count atomic.Int32
		arrived.Add(len(texts))
		turns := make(chan struct{})
		client := recorderOf(t, dir, testkit.Transport(func(req *http.Request) (*http.Response, error) {
			arrived.Done()
			<-turns
			return testkit.Replying(200, texts[count.Add(1)-1])(req)
		}))
		ended := make(chan error)
		for range texts {
			callers.Go(func() {
				_, err := post(t, client, "{}")
				ended <- err
			})
		}
		arrived.Wait()
		for range texts {
			turns <- struct{}{}
			check.NoError(t, <-ended)
		}
		callers.Wait()
		return filesIn(t, dir)
	}
	check.Equal(t, "the files", record("c", "a", "b"), record("b", "c", "a"))
}

func TestRecordersShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var recorders sync.WaitGroup
	for _, own := range []string{"a", "b", "c"} {
		recorders.Go(func() {
			client := recording(t, dir, testkit.NewScript(saying(own)))
			for range 10 {
				answers(t, client, "shared", own)
			}
		})
	}
	recorders.Wait()
	check.Equal(t, "the count of files", len(filesIn(t, dir)), 4)
	check.Equal(t, "the answers", answers(t, replaying(t, dir), "a", "b", "c", "shared")[:3], []string{"a", "b", "c"})
}

func TestARecorderKeepsNoReplyInMemory(t *testing.T) {
	const calls, size = 16, 64 << 10
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first leaves what pools hold
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	client := recorderOf(t, t.TempDir(), testkit.Replying(200, `"`+strings.Repeat("a", size)+`"`))
	before := inUse()
	for i := range calls {
		_, err := post(t, client, strconv.Itoa(i))
		check.NoError(t, err)
	}
	if grown := inUse() - before; grown > calls*size/2 {
		t.Errorf("the heap has grown by %d bytes", grown)
	}
	runtime.KeepAlive(client)
}

func TestAFolderThatIsEmptiedWhileRecordingBeginsAnew(t *testing.T) {
	dir := t.TempDir()
	client := recording(t, dir, testkit.NewScript(saying("c"), saying("b"), saying("a")))
	answers(t, client, "Hi")
	for name := range filesIn(t, dir) {
		check.NoError(t, os.Remove(filepath.Join(dir, name)))
	}
	answers(t, client, "Hi", "Hi")
	check.Equal(t, "the answers", answers(t, replaying(t, dir), "Hi", "Hi"), []string{"b", "a"})
}

func TestARepeatLeavesTheEarlierRepliesAsTheyWere(t *testing.T) {
	const value = `{"z":[1.50,2],"a":"caf\u00e9 <é>","z":{"b":[],"c":[{}]}}`
	for _, body := range []string{value, "data: " + value + "\n\n", value + "\n" + value + "\n", "Two\r\nlines"} {
		dir := t.TempDir()
		client := recorderOf(t, dir, testkit.Replying(200, body))
		replies := func() string {
			_, err := post(t, client, "{}")
			check.NoError(t, err)
			_, list, _ := strings.Cut(textIn(t, dir), `"replies": [`)
			return strings.TrimSuffix(list, "\n  ]\n}\n")
		}
		first := replies()
		check.Equal(t, "the replies", replies(), first+","+first)
	}
}
