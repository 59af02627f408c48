package agx_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// BenchmarkWorstRequests reads the costliest requests within the default limits
// and makes their wire requests. Run one at a time to see its peak memory.
func BenchmarkWorstRequests(b *testing.B) {
	const size, values = 128<<20 - 1<<16, 999_900
	const user = `{"messages":[{"role":"user","content":"a"}],`
	repeat := func(before, unit string, count int, after string) func() string {
		return func() string { return before + strings.Repeat(unit, count) + after }
	}
	fill := func(before, unit, after string) func() string { return repeat(before, unit, size/len(unit), after) }
	keys := func(before string, count int, after string) func() string {
		return func() string {
			text := []byte(before)
			for i := range count {
				text = append(strconv.AppendInt(append(text, '"'), int64(i), 10), `":0,`...)
			}
			return string(text) + `"last_key":0` + after
		}
	}
	// The others must be accepted. A request that was refused sooner than this would make its figure look better.
	refusals := map[string]string{
		"nulls":    "limits.values",
		"morekeys": "limits.values",
		"brackets": "limits.depth",
		"content":  "cannot have content of its own",
		"function": "tools[0].name",
		"buffer":   "over this provider's limit",
		"base64":   "over this provider's limit",
		"enum":     "for a schema",
	}
	for name, build := range map[string]func() string{
		"string":  fill(`{"messages":[{"role":"user","content":[{"type":"text","text":"`, "a", `"}]}]}`),
		"escapes": fill(`{"messages":[{"role":"user","content":[{"type":"text","text":"`, `a\/`, `"}]}]}`),
		"utf16": func() string {
			return testkit.UTF16(binary.LittleEndian, `{"input":"`) + strings.Repeat("\x00\x4e", size/2) + "\"\x00}\x00"
		},
		"nulls":    fill(`{"messages":[`, "null,", `null]}`),
		"numbers":  fill(user+`"x":[`, "0,", `0]}`),
		"parts":    repeat(`{"messages":[{"role":"user","content":[`, `"`+strings.Repeat("a", 130)+`",`, values, `"a"]}]}`),
		"empties":  repeat(`{"messages":[{"role":"user","content":[`, `{},`, values, `"a"]}]}`),
		"keys":     keys(user, values, "}"),
		"morekeys": keys(user, 11_000_000, "}"),
		"brackets": fill(`{"x":`, "[", ""),
		"deep":     fill(user+`"x":`+strings.Repeat("[", 250), "0,", "0"+strings.Repeat("]", 250)+"}"),
		"content":  fill(`{"messages":{"role":"user",`+strings.Repeat(`"content":{`, 250)+`"text":"`, "a", `"`+strings.Repeat("}", 252)),
		"function": fill(user+`"tools":[{`+strings.Repeat(`"function":{`, 250)+`"name":"`, "a", `"`+strings.Repeat("}", 251)+"]}"),
		"buffer":   fill(user+`"files":[{"buffer":{"type":"Buffer","data":[`, "9,", `9]}}]}`),
		"base64":   fill(user+`"files":[{"base64":"`, `YWFh\n`, `"}]}`),
		"enum":     fill(user+`"schema":{"enum":[`, "0,", `0]}}`),
		"schemas":  repeat(user+`"schema":{"anyOf":[`, `{"type":"string"},`, 11_990, `{}]}}`),
		"options":  keys(user+`"providerOptions":{"openai":{`, 5000, "}}}"),
	} {
		b.Run(name, func(b *testing.B) {
			client := testkit.Client(b, testkit.Replying(500, ""))
			data := []byte(build())
			for b.Loop() {
				req, err := agx.ParseRequest(bytes.NewReader(data), agx.Limits{})
				if err == nil {
					req.Model = testkit.Models[0]
					_, err = client.Preview(b.Context(), req)
				}
				if refusals[name] == "" {
					check.NoError(b, err)
				} else {
					check.Contains(b, fmt.Sprint(err), refusals[name])
				}
			}
		})
	}
}
