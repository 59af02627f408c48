package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// examined runs the doctor, and returns its checks by kind and name, and the last of each kind by that alone.
func examined(t *testing.T, status int, args ...string) map[string]jsonx.Value {
	t.Helper()
	checks := map[string]jsonx.Value{}
	for _, found := range exits(t, status, append([]string{"doctor", "--json"}, args...)...).json().Get("checks").Items() {
		checks[found.Get("kind").Text()] = found
		checks[found.Get("kind").Text()+" "+found.Get("name").Text()] = found
	}
	return checks
}

func TestDoctorTellsOfKeysAndCallsNobody(t *testing.T) {
	isolate(t)
	check.Contains(t, examined(t, exitFailed)["provider openai"], "error", "set OPENAI_API_KEY")

	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	t.Setenv("ANTHROPIC_API_KEY", "")
	write(t, "agx.yaml", `providers:
  proxy: {base_url: "http://me:hunter2pass@127.0.0.1:9/v1?key=querysecret", api_key: writtensecret, key_header: X-Who}
  local: {base_url: "http://127.0.0.1:9/v1"}`)
	checks := examined(t, exitOK)
	for name, want := range map[string]string{"openai": "set", "claude": "missing", "proxy": "set", "local": "none"} {
		check.Equal(t, "the key of "+name, checks["provider "+name].Get("key").Text(), want)
	}
	seen := exits(t, 0, "doctor").stdout + exits(t, 0, "doctor", "--json").stdout
	check.Lacks(t, seen, "hunter2", "querysecret", "writtensecret", testkit.Key[:6], testkit.Key[len(testkit.Key)-8:])
	check.Equal(t, "requests", len(sim.Requests()), 0)

	check.Contains(t, examined(t, exitOK, "--ping")["ping openai:gpt-6-luna"], "it answered")
	check.Equal(t, "requests", len(sim.Requests()), 1)
	_, err := os.Stat("agx.db")
	check.ErrorIs(t, err, os.ErrNotExist)

	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
	check.Contains(t, examined(t, exitFailed, "--ping")["ping"], "error")
}

func TestDoctorFindsClosingModelsWhereverTheyAreNamed(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	inDays := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	write(t, "agx.yaml", "model: far\naliases: {quick: soon}\nmodels:\n  far: {closes: '"+inDays(400)+"'}\n"+
		"  soon: {closes: '"+inDays(30)+"', successor: far}\n  due: {closes: '"+inDays(-2)+"'}\n  gone: {closes: past}")
	exits(t, 0, "templates", "save", "note", "-m", "far", "--fallback", "quick")
	checks := examined(t, exitOK)
	check.Equal(t, "far", checks["model openai:far"].Get("status").Text(), "ok")
	check.Contains(t, checks["model openai:soon"], "warning", inDays(30), "alias quick", "fallback of template note")
	check.Contains(t, checks["model openai:soon"], "agx eval --from-store --from-model soon --model far")
	check.Lacks(t, checks["model openai:far"], "agx eval")
	check.Contains(t, succeed(t, "", "doctor").stdout, "agx eval --from-store --from-model soon --model far\n")
	examined(t, exitFailed, "--strict")

	write(t, "inner.yaml", "agents: {b: {model: far, fallback: gone}}")
	write(t, "desk.yaml", "agents: {a: {model: due, tools: t}}\ntools: {t: {team: inner.yaml}}")
	write(t, "tools.yaml", "tools: {t: {external: true}}")
	checks = examined(t, exitFailed, "missing.yaml", "desk.yaml", "tools.yaml")
	check.Contains(t, checks["model openai:due"], "error", "agent desk/a")
	check.Contains(t, checks["model openai:gone"], "error", "fallback of agent inner/b")
	check.Contains(t, checks["team missing.yaml"], "error")
	check.Contains(t, checks["team tools.yaml"], "it loads")
}

func TestDoctorWarnsOfANameThatAVendorIsNotKnownToHave(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	write(t, "agx.yaml", "model: gpt-6-lnua\naliases: {a: 'olama:llama3', b: claude-hiaku-4-5, c: 'ollama:own'}")
	checks := examined(t, exitOK)
	for name, nearest := range map[string]string{
		"openai:gpt-6-lnua": "gpt-6-luna", "openai:olama:llama3": "ollama:llama3", "claude:claude-hiaku-4-5": "claude-haiku-4-5",
	} {
		check.Contains(t, checks["model "+name], "warning", nearest)
	}
	check.Equal(t, "a local model", checks["model ollama:own"].Get("status").Text(), "ok")
}

func TestDoctorGoesOnPastABrokenConfiguration(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	for _, content := range []string{
		"providers: {x: {api_key: \"writtensecret}}",
		"providers: {x: {api_key: [writtensecret]}}",
		"providers: {x: {api_key: writtensecret, type: nothing}}",
		"providers: {x: {api_kye: writtensecret}}",
		"providers: {x: writtensecret}",
		"providers: {x: {api_key: *writtensecret}}",
		"providers: {x: {api_key: !writtensecret }}",
		"model: |writtensecret",
	} {
		write(t, "agx.yaml", content)
		checks := examined(t, exitFailed)
		check.Contains(t, checks["config agx.yaml"], "error", "agx.yaml:1")
		check.Lacks(t, checks["config"], "writtensecret")
		check.Contains(t, checks["store"], "agx.db")
		check.Equal(t, "the key", checks["provider openai"].Get("key").Text(), "set")
	}
}

func TestDoctorShowsNoKeyThatIsInTheWrongPlace(t *testing.T) {
	isolate(t)
	write(t, "agx.yaml", `providers:
  openai: {api_key_env: sk-hunter2}
  upper: {base_url: "http://127.0.0.1:9", api_key_env: HUNTER2}
  query: {base_url: "http://me:12?a=hunter2@127.0.0.1:9"}
  proxy: {base_url: "http://me:12/hunter2@127.0.0.1:9"}`)
	t.Setenv("ANTHROPIC_BASE_URL", "http://me:12#hunter2@127.0.0.1:9")
	report := exits(t, exitFailed, "doctor").stdout
	check.Contains(t, report, "a key itself goes under api_key", "%2F")
	check.Lacks(t, report, "hunter2", "HUNTER2", "me:12")
}

func TestDoctorFindsAddressesThatLeadElsewhereThanMeant(t *testing.T) {
	isolate(t)
	t.Setenv("AGX_STORE", "~/agx.db")
	t.Setenv("GATEWAY_URL", "")
	write(t, "agx.yaml", `providers: {gateway: {base_url: "${GATEWAY_URL}", api_key: a-key}}`)
	check.Contains(t, exits(t, exitFailed, "doctor").stdout, "set GATEWAY_URL", "for your home, write ${HOME}")
}

func TestDoctorChangesNoStoreFile(t *testing.T) {
	old, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "v1", "agx.db"))
	check.NoError(t, err)
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	for _, test := range []struct {
		content, want string
		status        int
	}{
		{string(old), "it has format 1", exitOK},
		{"", "no tables yet", exitOK},
		{strings.Repeat("some text ", 99), "not a database", exitFailed},
	} {
		write(t, "agx.db", test.content)
		found := examined(t, test.status)["store"]
		check.Contains(t, found, test.want)
		check.Lacks(t, found, "****")
		after, err := os.ReadFile("agx.db")
		check.NoError(t, err)
		check.Equal(t, "the file", string(after), test.content)
		files, err := filepath.Glob("*")
		check.NoError(t, err)
		check.Equal(t, "the files", files, []string{"agx.db"})
	}
}

func TestDoctorMakesNoTablesAndShowsNoPassword(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	for _, address := range []string{
		"postgres://me:hunter2@127.0.0.1:9/db",
		"postgres://me@127.0.0.1:9/db?password=a@hunter2",
		"postgres://me:12/hunter2@127.0.0.1:9/db",
		"postgres://me:12?hunter2@127.0.0.1:9/db",
		"postgres://me:hunter2#x@127.0.0.1:9/db",
		"mysql://me:hunter2@127.0.0.1:9/db",
		"postgres:/me:hunter2@127.0.0.1:9/db",
		"postgres://me:/hunter2@127.0.0.1:9/db",
		"postgres:/me:12/hunter2@127.0.0.1:9/db",
		"postgres://me:12?a=hunter2@127.0.0.1:9/db",
		"postgres://me:12/a?b=c&d=hunter2@127.0.0.1:9/db",
		"host=127.0.0.1 password=hunter2",
	} {
		t.Setenv("AGX_STORE", address)
		check.Lacks(t, examined(t, exitFailed)["store"], "hunter2", "me:12")
	}

	address := stores.Address(t, "postgres")
	t.Setenv("AGX_STORE", address)
	check.Contains(t, examined(t, exitOK)["store"], "no tables yet")
	check.Contains(t, examined(t, exitOK)["store"], "no tables yet")
	exits(t, 0, "log")
	check.Contains(t, examined(t, exitOK)["store"], "it opens")
}

func TestDoctorOnlyWarnsOfAStandbyWithNoKey(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	t.Setenv("ANTHROPIC_API_KEY", "")
	write(t, "agx.yaml", "model: fast\npools: {fast: [gpt-6-luna, {model: claude-sonnet-5-5, standby: true}]}")
	check.Equal(t, "status", examined(t, exitOK)["provider claude"].Get("status").Text(), "warning")
}

func TestDoctorKnowsLiteLLMsSpellings(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	write(t, "agx.yaml", `providers: {own: {base_url: "http://127.0.0.1:9/v1", api_key: os.environ/OWN_KEY}}`)
	check.Contains(t, examined(t, exitOK)["provider own"], "warning", "api_key_env")

	write(t, "agx.yaml", "model_list:\n- model_name: fast")
	check.Contains(t, examined(t, exitFailed)["config"], "agx.yaml:1", "providers", "aliases", "pools")
}
