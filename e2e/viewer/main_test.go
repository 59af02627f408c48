// Package viewer tests the web viewer in headless Chromium, against real agx processes.
//
// A test starts a site (site_test.go), fills its store, opens a tab on it (tab_test.go), and then acts and waits as a
// person would. All tests share one browser, and each has a server of its own.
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
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	// patience bounds each wait, on a busy machine.
	patience     = 2 * time.Minute
	pollInterval = 15 * time.Millisecond
)

// closeBrowser does nothing unless a test has started the browser.
var closeBrowser = func() {}

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	defer func() { closeBrowser() }()
	m.Run()
}

// startBrowser starts the one Chromium that all tests share. chromedp gives it a new profile, and removes that afterwards.
var startBrowser = sync.OnceValues(func() (context.Context, error) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"),
		chromedp.Headless,
		chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses to run its sandbox as root
	}
	for _, flag := range []string{
		"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
		"disable-dev-shm-usage", "disable-extensions", "hide-scrollbars",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() {
		cancel()
		release()
	}
	return ctx, chromedp.Do(ctx)
})

func needChromium(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		testkit.SkipOutsideCI(t, "chromium is not on PATH")
	}
}
