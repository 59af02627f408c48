package agx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func parseWith(members string) (*agx.Request, error) {
	text := `{"messages":[{"role":"user","content":"Hi"}],` + members + "}"
	return agx.ParseRequest(strings.NewReader(text), agx.Limits{})
}

func TestWholeNumberMayHaveAFractionOrAnExponent(t *testing.T) {
	for _, spelling := range []string{"700", "700.0", "700.000", "7e2", "7.0E+2", "0.7e3", "70000e-2"} {
		for _, key := range []string{"maxTokens", "max_completion_tokens"} {
			req, err := parseWith(fmt.Sprintf("%q:%s", key, spelling))
			check.NoError(t, err)
			check.Equal(t, spelling, req.MaxTokens, 700)
		}
	}

	const raw = `{"maximum":1.0,"multipleOf":1e0}`
	req, err := parseWith(`"mine":2.0,"seed":-9007199254740993.0,"corrections":0.0,"stop":["a"],"metadata":{"v":1.0},` +
		`"reasoning":{"budgetTokens":2.048e3},"image":{"n":2.0},"tools":[{"name":"t","parameters":` + raw + `}]`)
	check.NoError(t, err)
	check.Equal(t, "seed", *req.Seed, -9007199254740993)
	check.Equal(t, "nested", []int{req.Reasoning.BudgetTokens, req.Image.N}, []int{2048, 2})
	check.Equal(t, "a schema", string(req.Tools[0].Parameters), raw)
	check.Equal(t, "unknown keys", string(req.Extra), `{"mine":2.0}`)
	check.Equal(t, "texts", append(req.Stop, req.Metadata["v"]), []string{"a", "1.0"})
}

func TestOtherNumberIsNoInteger(t *testing.T) {
	for _, spelling := range []string{"700.5", "7e-1", "700.0000000000000000001", "1e19", "1e999999999", "1e-999999999", `"700"`} {
		_, alone := parseWith(`"seed":1  ,"maxTokens":` + spelling)
		check.Contains(t, fmt.Sprint(alone), "maxTokens", "expected a whole number")
		_, afterAnother := parseWith(`"seed":1.0,"maxTokens":` + spelling)
		check.Equal(t, spelling, fmt.Sprint(afterAnother), fmt.Sprint(alone))
	}
}
