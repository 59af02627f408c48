package batch_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// read gives each line's number, with its prompt or with "!" and its error.
func read(lines batch.Lines) (all []string) {
	for line, err := range lines {
		switch {
		case err != nil:
			all = append(all, "refused: "+agx.AsError(err).Message)
		case line.Err != nil:
			all = append(all, fmt.Sprint(line.Number, " !", agx.AsError(line.Err).Message))
		default:
			all = append(all, fmt.Sprint(line.Number, " ", line.Request.Messages[0].Text()))
		}
	}
	return all
}

// checkRead takes the start of each line that read is to give.
func checkRead(t *testing.T, lines batch.Lines, want ...string) {
	t.Helper()
	got := read(lines)
	for i := range min(len(got), len(want)) {
		isError := strings.Contains(want[i], " !") || strings.HasPrefix(want[i], "refused")
		if isError {
			got[i] = got[i][:min(len(got[i]), len(want[i]))]
		}
	}
	check.Equal(t, "lines", got, want)
}

// asSaved returns a text in each of the ways that editors save it.
func asSaved(text string) map[string]string {
	return map[string]string{
		"plain":         text,
		"no last break": strings.TrimSuffix(text, "\n"),
		"CRLF":          strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(text, "\n", "\r"),
		"BOM":           "\uFEFF" + text,
		"two BOMs":      "\uFEFF\uFEFF" + text,
		"UTF-16":        testkit.UTF16(binary.LittleEndian, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")),
		"bare UTF-16":   testkit.UTF16(binary.BigEndian, text),
	}
}

func jsonLine(text string) string {
	return `{"messages":[{"role":"user","content":"` + text + `"}]}` + "\n"
}

func TestJSONLinesKeepTheirNumbersHoweverTheyAreSaved(t *testing.T) {
	text := jsonLine("één") + " \n" + `{"messages":` + "\n" + "[\n" + jsonLine("five")
	for name, saved := range asSaved(text) {
		t.Run(name, func(t *testing.T) {
			lines := batch.JSONLines(iotest.OneByteReader(strings.NewReader(saved)), agx.Limits{})
			checkRead(t, lines, "1 één", "3 !", "4 !each request must be whole", "5 five")
		})
	}
}

func TestAJSONLineIsNotPlacedOnTheFirstLine(t *testing.T) {
	got := read(batch.JSONLines(strings.NewReader("\n"+`{"maxTokens":"x"}`), agx.Limits{}))
	check.Contains(t, got[0], "2 !", "(column 14)")
}

func TestALineOverTheLimitStopsNothingElse(t *testing.T) {
	text := jsonLine(strings.Repeat("x", 10_000)) + jsonLine("short") + jsonLine("caf\xe9")
	checkRead(t, batch.JSONLines(strings.NewReader(text), agx.Limits{RequestBytes: 100}),
		"1 !the line is longer than the limit of 100 bytes", "2 short", "3 !the request is not UTF-8")
}

func TestInputThatBreaksOffIsRefused(t *testing.T) {
	broken := func(text string) io.Reader {
		return io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("the disk has gone")))
	}
	checkRead(t, batch.JSONLines(broken(jsonLine("a")+"{"), agx.Limits{}), "1 a", "refused: line 2: the disk has gone")
	checkRead(t, batch.CSV(broken("a\n1\n\"2\n3"), ask("", "{{a}}")), "2 1", "refused: line 4: the disk has gone")
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	const table = "id,First Name,note\n1,Zoë,\"two\nlines, \"\"quoted\"\"\"\n\n,,\n2,007,1.50\n"
	for _, separator := range []string{",", ";", "\t", "|"} {
		text := strings.ReplaceAll(strings.ReplaceAll(table, ",", separator), "lines"+separator, "lines,")
		for name, saved := range asSaved(text) {
			t.Run(name+separator, func(t *testing.T) {
				lines := batch.CSV(strings.NewReader(saved), ask("", "{{first_name}}: {{ Note }}"))
				checkRead(t, lines, "2 Zoë: two\nlines, \"quoted\"", "5 007: 1.50")
			})
		}
	}
}

func TestTheHeaderSaysWhatSeparatesCells(t *testing.T) {
	for table, want := range map[string]string{
		"a, b\n1, \" x, y\"\n": "2 1| x, y",
		"a,b\n1, x\n":          "2 1| x",
		"sep=;\na;b\n1,5;x\n":  "2 1,5|x",
		"a\t b\n\tx\n":         "2 |x",
		"a;c, d, e;b\n1;2;x\n": "2 1|x",
	} {
		checkRead(t, batch.CSV(strings.NewReader(table), ask("", "{{a}}|{{b}}")), want)
	}
}

func TestABadRowStopsNothingElse(t *testing.T) {
	const table = "id,text\n1,\"never closed\n2,two\n3,too,many\n4\n5,5\" nail\nID,Text\n7,caf\xe9\n8,eight\n9,\"open\n10,ten"
	checkRead(t, batch.CSV(strings.NewReader(table), ask("", "{{text}}")),
		"2 !a cell begins with a quote", "3 two", "4 !the row has 3 cells", "5 !the row has 1 cells",
		"6 !a cell with a quote", "7 !the row repeats the header", "8 !it is not text in UTF-8", "9 eight",
		"10 !a cell begins with a quote", "11 ten")
}

func TestATableThatDoesNotFitItsTemplateIsRefused(t *testing.T) {
	for _, c := range []struct{ table, prompt, want string }{
		{"", "{{a}}", "the table is empty"},
		{"a,b\n1,2", "Hello", "it has no {{column}}"},
		{"a,b\n1,2", "{{c}}", "the template has {{c}}, but the table has no such column"},
		{"Report\na,b\n1,2", "{{a}}", "the template has {{a}}, but the table has no such column"},
		{"a,A\n1,2", "{{a}}", `the table has two columns named "A"`},
	} {
		checkRead(t, batch.CSV(strings.NewReader(c.table), ask("", c.prompt)), "refused: "+c.want)
	}
}

func TestAValueStaysText(t *testing.T) {
	const value = `"}],"model":"other","x":"{{b}} \n $1 \`
	table := "a,b\n\"" + strings.ReplaceAll(value, `"`, `""`) + "\",secret\n"
	template := ask("mine", `{{a}} and {"json":{"stays":1}}`)
	template.Metadata = map[string]string{"row": "{{b}}"}

	want := ask("mine", value+` and {"json":{"stays":1}}`)
	want.Metadata = map[string]string{"row": "secret"}
	var got []*agx.Request
	for line, err := range batch.CSV(strings.NewReader(table), template) {
		check.NoError(t, err)
		got = append(got, line.Request)
	}
	check.Equal(t, "requests", got, []*agx.Request{want})
}

func TestAFolderGivesEachFile(t *testing.T) {
	folder := fstest.MapFS{
		"b.txt":       {Data: []byte("\uFEFFbee {{file}}")},
		"a/deep.txt":  {Data: []byte("deep")},
		"empty.txt":   {},
		"image.png":   {Data: []byte("\x89PNG\x00")},
		"pipe":        {Mode: fs.ModeNamedPipe},
		".DS_Store":   {Data: []byte("x")},
		".git/config": {Data: []byte("x")},
	}
	checkRead(t, batch.Folder(folder, ask("", "{{file}}: {{input}}")),
		"1 a/deep.txt: deep", "2 b.txt: bee {{file}}", "3 !the file is empty", "4 !it is not text", "5 !it is not an ordinary")
	checkRead(t, batch.Folder(folder, ask("", "{{text}}")), "refused: it has {{text}}")

	first := func(template *agx.Request) batch.Line {
		for line, err := range batch.Folder(folder, template) {
			check.NoError(t, err)
			return line
		}
		return batch.Line{}
	}
	file := agx.File{Name: "deep.txt", Data: []byte("deep")}
	check.Equal(t, "its name", first(ask("", "Read it")).File, "a/deep.txt")
	check.Equal(t, "attached", first(ask("", "Read it")).Request.Files, []agx.File{file})
	check.Equal(t, "transcribed", first(&agx.Request{Type: agx.TypeTranscription}).Request.File, &file)
}

func TestAColumnsNameMayBeginWithASymbol(t *testing.T) {
	table := strings.NewReader("$ paid,% off,(note),<b>\n1,2,3,4")
	checkRead(t, batch.CSV(table, ask("", "{{$ paid}} {{% off}} {{(note)}} {{<b>}}")), "2 1 2 3 4")
}

func TestAProvidersOwnBatchFileIsToldApart(t *testing.T) {
	const line = `{"custom_id":"a","method":"POST","url":"/v1/responses","body":{"model":"gpt-6-luna","input":"Hi"}}`
	checkRead(t, batch.JSONLines(strings.NewReader(line), agx.Limits{}), "1 !it is a line of a provider's own batch file")
}
