package main

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestUsageByMetadataKeepsTextAsText(t *testing.T) {
	isolate(t)
	for _, metadata := range []string{`{"Shop_ID":"=1+1","plan":"a=b,c"}`, `{"Shop_ID":"two\n\tlines\u001b[2J"}`} {
		succeed(t, `{"model":"gpt-6-luna","messages":{"role":"user","content":"Hi"},"metadata":`+metadata+"}", "run", "--simulate")
	}

	rows, err := csv.NewReader(strings.NewReader(succeed(t, "", "usage", "--by", "METADATA.Shop_ID,Owner", "--csv").stdout)).ReadAll()
	check.NoError(t, err)
	check.Equal(t, "cells", []string{rows[0][0], rows[1][0], rows[2][0]}, []string{"metadata.Shop_ID", "'=1+1", "two\n\tlines\uFFFD[2J"})

	table := succeed(t, "", "usage", "--by", "metadata.Shop_ID").stdout
	check.Contains(t, table, "METADATA.Shop_ID", "two lines")
	check.Equal(t, "lines", strings.Count(table, "\n"), 4)

	for filter, want := range map[string]int{"--metadata=plan=a=b,c": 1, "--owner=shop": 0, "--key=key_1": 0, "--team=desk": 0} {
		check.Equal(t, filter, succeed(t, "", "usage", "--json", filter).json().Get("total").Get("calls").Count(), want)
	}
	commandExits(t, exitUsage, "", "usage", "--metadata", "plan")
	commandExits(t, exitUsage, "", "usage", "--by", "shop")
}

func TestUsageAndShowTellProvidersApart(t *testing.T) {
	isolate(t)
	for _, provider := range []string{"openai", "openai-chat", "openai"} {
		succeed(t, "", "ask", "--simulate", "-m", provider+":gpt-6-luna", "Hi")
	}
	table := succeed(t, "", "usage", "--by", "model,provider", "--csv").stdout
	check.Contains(t, table, "model,provider,calls", "gpt-6-luna,openai,2,", "gpt-6-luna,openai-chat,1,")
	check.Contains(t, succeed(t, "", "show", "last").stdout, "· openai:gpt-6-luna, ")
}
