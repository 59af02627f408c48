package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/secret"
)

const key = "wq7-Lm29xTz"

func setOf(value string) *secret.Set {
	set := &secret.Set{}
	set.Add(value)
	return set
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEverySpellingIsMasked(t *testing.T) {
	const value = `a"b\n/<é😀 %41+&?~~z`
	for _, spelling := range []string{
		value,
		inJSON(value),
		inJSON(inJSON(value)),
		`a\"b\\n\/<\u00E9\ud83d\ude00 %41+&?~~z`,
		url.QueryEscape(value),
		url.PathEscape(value),
		strings.ToLower(url.PathEscape(value)),
		url.QueryEscape(inJSON(value)),
		inBase64(value),
		url.QueryEscape(inBase64(value)),
		base64.RawURLEncoding.EncodeToString([]byte(value)),
	} {
		check.Equal(t, spelling, setOf(value).Redact(`5% \t(`+spelling+")\n%2"), `5% \t(****)`+"\n%2")
	}
}

func TestASecretWithinBase64IsMasked(t *testing.T) {
	for _, user := range []string{"al:", "ann:", "anna:"} {
		encoded := inBase64(user + key + "\n")
		for _, text := range []string{encoded, encoded[:12] + "\n" + encoded[12:]} {
			got := setOf(key).Redact(text)
			check.Contains(t, got, text[:4], secret.Mask)
			check.Lacks(t, got, encoded[8:12], encoded[12:16])
		}
	}
}

func TestASecretAcrossACutIsMasked(t *testing.T) {
	const text = "is " + key + " ok"
	for n := len("is ") + 1; n <= len("is "+key); n++ {
		check.Equal(t, text[:n], setOf(key).RedactStart(text, n), "is ****")
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	set := setOf("first-9-both")
	set.Add("both-9-second")
	check.Equal(t, "the text", set.Redact("<first-9-both-9-second>"), "<****>")
}

func TestWhatASettingMasks(t *testing.T) {
	const line = "MIIB7q2Lm29xTzAAb3Rr"
	folder := t.TempDir()
	for _, c := range []struct{ name, value, text, want string }{
		{"apiKey", key + "\n", key, "****"},
		{"SECRET_KEY_BASE", key, key, "****"},
		{"X-Auth", "Bearer " + key, "Bearer " + key, "Bearer ****"},
		{"Authorization", "Basic " + inBase64("ann:"+key), key, "****"},
		{"Cookie", "theme=dark; id=" + line, "dark " + line, "dark ****"},
		{"SIGNING_KEY", "-----BEGIN-----\n" + line + "\n-----END-----", "  " + line, "  ****"},
		{"DB_PASS", "ab12cd", "ab12cd", "****"},
		{"DB_PASS", "orders", "orders, DB_PASS=orders", "orders, DB_PASS=****"},
		{"QUEUE", "amqp://ann:p%40ss-77@queue.test", "p@ss-77 at queue.test", "**** at queue.test"},
		{"PROXY", "http://ann:word@proxy.test", "Basic " + inBase64("ann:word"), "Basic ****"},
		{"REMOTE", "https://" + line + "@code.test", line, "****"},
		{"HOOK", "https://shop.test/?token=" + key + "&shop=north-12", key + " north-12", "**** north-12"},
		{"HEADERS", "X-Shop: north-12\nX-Api-Key: " + key, key + " north-12", "**** north-12"},
		{"SHOP", "postgres://ann@db.test/shop", "postgres://ann@db.test/shop, db.test:5432", "****, ****:5432"},
		{"SHOP", "host=127.0.0.1 password='two words 2'", "127.0.0.1 two words 2", "127.0.0.1 ****"},
		{"SHOP", "ann:" + key + "@tcp(db.test)/shop", key, "****"},
		{"AGX_STORE", "/srv/runs.db", "/srv/runs.db", "****"},
		{"GOOGLE_APPLICATION_CREDENTIALS", folder, folder, folder},
	} {
		var set secret.Set
		set.AddSetting(c.name, c.value)
		check.Equal(t, c.name+"="+c.value, set.Redact(c.text), c.want)
	}
}

func TestHarmlessSettingsMaskNothing(t *testing.T) {
	for name, value := range map[string]string{
		"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "OPENAI_MODEL": "gpt-6-luna", "TOKENIZERS_PARALLELISM": "false",
		"MAX_TOKENS": "100000000", "KEYBOARD": "us-intl", "SORT_KEY": "created_at", "USE_AUTH": "false",
		"TOKEN_URL": "https://id.test/token", "KEY_FILE": "keys/a.pem", "GIT_AUTHOR": "ann.lee", "PIN_KEY": "1234",
		"REGION": "eu-west-1",
	} {
		t.Setenv(name, value)
		var set secret.Set
		set.AddProgram(nil, map[string]string{name: value}, []string{"REGION", "OPENAI_BASE_URL"})
		check.Equal(t, "an error", set.RedactError(name+"="+value), name+"="+value)
	}
}

func TestAnOrdinaryWordIsMaskedOnlyInErrors(t *testing.T) {
	set := setOf("orchard")
	check.Equal(t, "data", set.Redact("an orchard"), "an orchard")
	check.Equal(t, "an error", set.RedactError("an orchard"), "an ****")
}

func TestArguments(t *testing.T) {
	for _, args := range [][]string{
		{"--token", key}, {"-password=" + key}, {"-H", "Authorization: Bearer " + key}, {"API_KEY=" + key},
		{"-c", "pay --secret " + key + " now"}, {`{"token":"` + key + `"}`}, {"ftp://ann:" + key + "@shop.test"},
	} {
		var set secret.Set
		set.AddProgram(append(args, "echo token: expired key=$SHOP_KEY", "--no-auth", "pay.py"), nil, nil)
		const rest = " expired $SHOP_KEY pay.py"
		check.Equal(t, strings.Join(args, " "), set.RedactError(key+rest), "****"+rest)
	}
}

func TestThePasswordOfAnyURLIsMasked(t *testing.T) {
	check.Equal(t, "a password", secret.Redact("see ftp://ann:a@b@shop.test/x"), "see ftp://ann:****@shop.test/x")
	for _, text := range []string{
		"ssh://git@code.test:22", "http://shop.test:80,ann@shop.test", "http://shop.test:80\nann@shop.test",
		"redis://ann:${WORD}@shop.test", `["http://shop.test:80","ann@shop.test"]`, "://",
	} {
		check.Equal(t, "the text", secret.Redact(text), text)
	}
}

func TestOwnSecretsFollowTheEnvironment(t *testing.T) {
	const text = "first-value-1 second-value-2"
	t.Setenv("SHOP_TOKEN", "first-value-1")
	check.Equal(t, "at first", secret.Redact(text), "**** second-value-2")
	t.Setenv("SHOP_TOKEN", "second-value-2")
	check.Equal(t, "after a change", secret.Redact(text), "first-value-1 ****")

	t.Setenv("SIDE_DOOR", "third-value-3")
	secret.RememberVariables([]string{"SIDE_DOOR"})
	secret.Remember("api_key", "fourth-value-4")
	check.Equal(t, "what is remembered", secret.Redact("third-value-3 fourth-value-4"), "**** ****")
}

func FuzzRedact(f *testing.F) {
	f.Add(`\u12`, "%")
	f.Add(`x://a:\ud83d`, "@\\")
	f.Fuzz(func(t *testing.T, before, after string) {
		check.Lacks(t, setOf(key).Redact(before+key+after), key)
	})
}

func BenchmarkRedact(b *testing.B) {
	set := setOf(key)
	for name, unit := range map[string]string{
		"a word": "hello", "prose": "The parcel left at noon.\n", "secrets": key, "near misses": key[:10],
		"escapes": `%5C\\`, "addresses": "://a:b",
	} {
		text := unit
		if name != "a word" {
			text = strings.Repeat(unit, 20<<20/len(unit))
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				set.Redact(text)
			}
		})
	}
}
