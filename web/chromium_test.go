//go:build e2e

package web

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a page in headless Chromium. Whatever that logs, such as a script's
// error or a breach of the content security policy, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	g   *gateway

	mu     sync.Mutex
	logged []string
}

func openTab(t *testing.T, g *gateway) *tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 1000), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopClock := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	p, messages := &tab{t: t, ctx: ctx, g: g}, chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.mu.Lock()
			p.logged = append(p.logged, message.Text+" at "+message.URL)
			p.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		listening.Wait()
		for _, message := range p.logged {
			t.Error("Chromium logged:", message)
		}
	})
	return p
}

// expectLogged waits for a message with text in it, which then does not fail the test.
func (p *tab) expectLogged(text string) {
	p.t.Helper()
	eventually(p.t, "Chromium logs "+text, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		before := len(p.logged)
		p.logged = slices.DeleteFunc(p.logged, func(message string) bool { return strings.Contains(message, text) })
		return len(p.logged) < before
	})
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, 40*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatalf("%v; the page says:\n%s", err, p.text())
	}
}

func (p *tab) visit(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.g.url + Path + path))
	p.await(`!document.getElementById("opening")`)
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// fill types into a field, and sends its form.
func (p *tab) fill(name, text string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS("[name="+name+"]"), text+kb.Enter))
}

func (p *tab) text() string {
	text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	return text
}

// holds is false while a page is being left, too.
func (p *tab) holds(expression string) bool {
	is, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`))
	return is
}

func (p *tab) await(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !p.holds(expression); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never: %s; the page says:\n%s", expression, p.text())
		}
	}
}

func (p *tab) sees(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

func (p *tab) signIn(email string) {
	p.t.Helper()
	p.g.provider.vouchFor(claimsOf(email))
	p.visit("")
	p.click(`a[href*="/oidc/start"]`)
	p.sees(email, "Watching")
}

func (p *tab) saveDownloadsIn(folder string) {
	p.t.Helper()
	allowed := cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	if _, err := chromedp.Call(p.ctx, cdpbrowser.SetDownloadBehavior, allowed); err != nil {
		p.t.Fatal(err)
	}
}
