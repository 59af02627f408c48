package live

import (
	"errors"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func wantWords(t *testing.T, text, words string) {
	t.Helper()
	if !strings.Contains(strings.ToLower(text), strings.ToLower(words)) {
		t.Errorf("%q is not in %q", words, text)
	}
}

func wantEnding(t *testing.T, res *agx.Response, status agx.Status, reason agx.StopReason) {
	t.Helper()
	check.Equal(t, "status", res.Object.Status, status)
	check.Equal(t, "stop reason", res.Object.StopReason, reason)
	if res.Usage.PromptTokens() == 0 || res.Usage.OutputTokens == 0 {
		t.Errorf("the usage is %+v", res.Usage)
	}
}

func wantRefusal(t *testing.T, err error, kind agx.ErrorKind) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("the error is %v, want one of kind %s", err, kind)
	}
	if e := agx.AsError(err); e.Retryable || e.Status/100 != 4 || e.Partial != nil {
		t.Errorf("%v has status %d, retryable %t and partial reply %v", e, e.Status, e.Retryable, e.Partial)
	}
}
