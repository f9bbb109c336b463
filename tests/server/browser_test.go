//go:build browser

package server_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

const keyCells = `#findings td[data-label="Key"]`

func TestBrowserFromSignInToAnEntity(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few)
	c, _ := spawn(t, rig, token)
	b := openBrowser(t, c)

	b.do(chromedp.Navigate(c.url + "/#/checks/customer"))
	b.press("#token", "wrong"+kb.Enter)
	b.see(".complaint", "not this server’s token")
	b.press("#token", token+kb.Enter)
	b.see(".title", "Never run")

	b.press("#new-run", kb.Enter)
	b.press("[name=from]", "soon"+kb.Enter)
	b.see(".complaint", `"soon" is not a time`)
	b.press("[name=from]", "2026-01-10"+kb.Tab+"2026-03-20"+kb.Enter)
	b.see(".title", "completed")
	run := c.await(1)
	c.requirePlanted(few, run)
	b.see(".notice", fmt.Sprintf("%d entities of %d drifted", run.Counts.Drifted(), run.Counts.Selected))

	b.press(".top nav a", kb.Enter)
	b.see(".summary .tile", fmt.Sprintf("Open discrepancies%d", run.Opened))
	b.see(".summary .tile", "it takes two runs")
	b.press(".summary h2 a", kb.Enter)
	b.see(".chart title", fmt.Sprintf("%d open;", run.Opened))

	showsKeys := func(filter string, from, to int) {
		var want []string
		for _, d := range c.discrepancies("customer", filter) {
			want = append(want, d.Key)
		}
		want = want[from:min(to, len(want))]
		require.NotEmpty(t, want)
		until(t, "the findings follow "+filter, func() bool { return slices.Equal(want, b.texts(keyCells)) })
	}
	showsKeys("", 0, 25)
	b.press("[name=kind]", "d")
	showsKeys("kind=different", 0, 25)
	b.press("[name=field]", "f")
	showsKeys("kind=different&field=first_name", 0, 25)
	b.do(chromedp.Reload())
	showsKeys("kind=different&field=first_name", 0, 25)
	assert.Equal(t, []string{"different", "first_name", "open"}, b.texts("[role=search] option:checked"))

	b.press(keyCells+" a", kb.Enter)
	b.see("tr.differs", "first_name")

	c.post(200, customer+"/runs?wait", "")
	b.follow("#/checks/customer")
	b.see(".tile", "Getting worse")
	b.press("#findings [rel=next]", kb.Enter)
	showsKeys("", 25, 50)

	b.press("#sign-out", kb.Enter)
	b.see("h1", "Sign in")
	assert.Zero(t, evaluate[int](b, "sessionStorage.length"))
}

func TestBrowserKeepsValuesAsTextAndSteersARun(t *testing.T) {
	t.Parallel()
	rig := notesRig(t)
	rig.Run(job.Request{Check: "note"})
	c, _ := spawn(t, rig, "")
	b := openBrowser(t, c)
	isText := func() {
		assert.Empty(t, b.texts("main script, main img, main code b"))
		assert.Equal(t, "note · crosscheck", evaluate[string](b, "document.title"))
		assert.NotContains(t, b.texts("body")[0], "pin-of")
	}

	b.do(chromedp.Navigate(c.url + "/#/checks/note?field=body"))
	b.see(`#findings td[data-label="Source"]`, markup)
	b.see(`#findings td[data-label="Target"]`, formula)
	assert.ElementsMatch(t, oddKeys, b.texts(keyCells))
	isText()
	for i, link := range evaluate[[]string](b, "[...document.querySelectorAll(%q)].map((a) => a.hash)", keyCells+" a") {
		b.follow(link)
		query, err := url.ParseQuery(link[len("#/checks/note/entity?"):])
		require.NoError(t, err)
		require.Contains(t, oddKeys, query.Get("key"), i)
		b.see(".title", query.Get("key")+"different")
		b.see("tr.differs", markup)
		isText()
	}

	held := c.post(202, "/api/checks/note/runs?settle=1h", "")
	b.follow(fmt.Sprintf("#/runs/%d", held.ID))
	b.see("h2", "Step 2 of 2")
	b.press("#cancel", kb.Enter)
	b.press("#resume", kb.Enter)
	b.see(".title", "running")
	assert.Equal(t, store.Running, get[*store.Run](c, runPath(held.ID)).Status)

	background := func() string { return evaluate[string](b, "getComputedStyle(document.body).backgroundColor") }
	before := background()
	b.press("#theme", kb.Enter)
	assert.NotEqual(t, before, background())

	b.do(chromedp.EmulateViewport(360, 740))
	for fragment, shown := range map[string]string{"#/": "Differs", "#/runs": "by rest", "#/checks/note": markup, "#/checks/note/entity?key=..": "read once"} {
		b.follow(fragment)
		b.see("main", shown)
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 360, fragment)
	}

	b.follow("#/checks/nonesuch")
	b.see("#trouble", "nonesuch")
}
