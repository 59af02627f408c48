package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	byteOrderMark = "\uFEFF"
	// inLatin1 is "café" in an encoding that is not UTF-8.
	inLatin1 = "caf\xe9"
)

func TestPipedTextInAnUnknownEncodingIsNotSent(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	for _, piped := range []string{
		testkit.UTF16(binary.LittleEndian, "one\ntwo"),
		testkit.UTF16(binary.BigEndian, "one\ntwo"),
		testkit.UTF16(binary.LittleEndian, "café"),
		inLatin1,
		byteOrderMark + inLatin1,
		"one\x00two",
	} {
		for _, args := range [][]string{{"ask", "Read this"}, {"embed"}} {
			r := commandExits(t, exitUsage, piped, args...)
			check.Contains(t, r.stderr, "standard input is not text", "line 1, column", "save it as UTF-8")
		}
	}
	check.Equal(t, "calls", len(sim.Requests()), 0)
}

func TestPipedTextWithAMarkIsConverted(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, args := range [][]string{{"ask", "Read this"}, {"embed"}} {
			succeed(t, testkit.UTF16(order, byteOrderMark+"café\r\n"), args...)
			sent := sim.Requests()
			check.Contains(t, sent[len(sent)-1].Body, `"café`)
		}
	}
	succeed(t, byteOrderMark, "ask", "Nothing was piped")
}

func TestPipedImageIsAttached(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	image, err := os.ReadFile(filepath.Join(testkit.Root(), "examples", "expenses", "receipt.png"))
	check.NoError(t, err)
	succeed(t, string(image), "ask", "What is this?")
	check.Contains(t, sim.Requests()[0].Body, "data:image/png")
}

func TestJSONFilesInOtherEncodings(t *testing.T) {
	isolate(t)
	wide := write(t, "wide.json", testkit.UTF16(binary.LittleEndian, `{"type":"object"}`))
	succeed(t, "", "ask", "--simulate", "--schema", wide, "Go")

	latin := write(t, "latin.json", `{"type":"object","title":"`+inLatin1+`"}`)
	r := exits(t, exitUsage, "ask", "--simulate", "--schema", latin, "Go")
	check.Contains(t, r.stderr, "latin.json is not text", "save it as UTF-8")

	exported := succeed(t, "", "export").stdout
	succeed(t, testkit.UTF16(binary.LittleEndian, byteOrderMark+exported), "import")
	r = commandExits(t, exitUsage, testkit.UTF16(binary.LittleEndian, exported), "import")
	check.Contains(t, r.stderr, "save it as UTF-8")
}

func TestArgumentsThatAreNotUTF8AreNotSent(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	team := write(t, "team.yaml", "agents: {a: {}}")
	for _, args := range [][]string{
		{"ask", inLatin1},
		{"ask", "--system", inLatin1, "Hi"},
		{"embed", "fine", inLatin1},
		{"transcribe", "-", "--prompt", inLatin1},
		{"agent", "run", team, inLatin1},
		{"agent", "run", team, "Hi", "--value", "place=" + inLatin1},
		{"agent", "deny", "any", "--reason", inLatin1},
	} {
		check.Contains(t, exits(t, exitUsage, args...).stderr, "is not text in UTF-8")
	}
	check.Equal(t, "calls", len(sim.Requests()), 0)
}

func TestTypedLineThatIsNotUTF8IsAskedForAgain(t *testing.T) {
	var screen bytes.Buffer
	a := &app{stdin: strings.NewReader(inLatin1 + "\ncafé\n"), stderr: &screen}
	line, err := a.prompt(t.Context(), "> ")
	check.NoError(t, err)
	check.Equal(t, "line", line, "café")
	check.Contains(t, screen.String(), "is not text in UTF-8")
}
