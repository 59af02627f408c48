// Package viewer tests the web viewer in headless Chromium, against real agx processes.
package viewer

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/e2e/internal/harness"
)

// patience bounds each wait, on a busy machine.
const patience = 45 * time.Second

var closeBrowser = func() {}

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	defer func() { closeBrowser() }()
	m.Run()
}

// startBrowser starts the one Chromium that all tests share. chromedp gives it a new profile, and removes that afterwards.
var startBrowser = sync.OnceValues(func() (context.Context, error) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.Headless, chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range []string{
		"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
		"disable-dev-shm-usage", "disable-extensions", "hide-scrollbars",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); release() }
	return ctx, chromedp.Do(ctx)
})

func needChromium(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("AGX_TEST_ALL") != "" {
		t.Fatal("AGX_TEST_ALL is set, but chromium is not on PATH")
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
}
