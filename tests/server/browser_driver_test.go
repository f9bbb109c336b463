//go:build browser

package server_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
)

// browser is a Chromium tab. The test fails if a script throws, if the page breaks its
// own security policy, or if it asks any other server for anything.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func openBrowser(t *testing.T, c *client) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CROSSCHECK_TEST_CHROMIUM"), "chromium"))
	require.NoError(t, err, "install Chromium, or name it in CROSSCHECK_TEST_CHROMIUM")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(checktest.Timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium refuses to sandbox root.
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)

	var mu sync.Mutex
	var faults []string
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		if fault := faultIn(event, c); fault != "" {
			faults = append(faults, fault)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, faults)
	})
	require.NoError(t, chromedp.Do(ctx))
	return &browser{t: t, ctx: ctx, url: c.url}
}

func faultIn(event any, c *client) string {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		return fmt.Sprintf("%+v", e.ExceptionDetails)
	case *log.EventEntryAdded:
		if e.Entry.Source == log.EntrySourceSecurity {
			return e.Entry.Text
		}
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasPrefix(url, c.url+"/") || c.token != "" && strings.Contains(url, c.token) {
			return "a request to " + url
		}
	}
	return ""
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, checktest.Timeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return value
}

func (b *browser) follow(fragment string) { evaluate[string](b, "location.hash = %q", fragment) }

func (b *browser) texts(selector string) []string {
	return evaluate[[]string](b, "[...document.querySelectorAll(%q)].map((e) => e.textContent)", selector)
}

// see waits until an element holds the text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	until(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool {
		return strings.Contains(strings.Join(b.texts(selector), "\n"), text)
	})
}

// press focuses an element once it is there, and types: everything is done by keyboard.
func (b *browser) press(selector, keys string) {
	b.t.Helper()
	until(b.t, selector+" takes the focus", func() bool {
		return evaluate[bool](b, "{ const e = document.querySelector(%q); e?.focus(); e?.select?.(); e === document.activeElement }", selector)
	})
	b.do(chromedp.KeyEvent(keys))
}
