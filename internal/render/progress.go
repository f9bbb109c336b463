package render

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"crosscheck/internal/store"
)

// lineInterval is the time between progress lines where there is no terminal.
const lineInterval = 2 * time.Second

// Progress shows a run as it goes: as a bar on a terminal, and else as plain lines.
type Progress struct {
	out      *os.File
	terminal bool
	printed  time.Time

	bars *mpb.Progress // Started by the first Show, so a quick run never draws.
	bar  *mpb.Bar
	line atomic.Value
}

// NewProgress says which run is starting.
func NewProgress(out *os.File, r *store.Run) *Progress {
	verb := "Starting"
	if r.Resumed {
		verb = "Resuming"
	}
	fmt.Fprintf(out, "%s %s\n", verb, title(r))
	if r.Note != "" {
		fmt.Fprintf(out, "Note: %s.\n", r.Note)
	}
	return &Progress{out: out, terminal: term.IsTerminal(int(out.Fd())), printed: time.Now()}
}

// Show shows how far the run is.
func (p *Progress) Show(r *store.Run) {
	if r.Progress == nil {
		return
	}
	if !p.terminal {
		if time.Since(p.printed) >= lineInterval {
			fmt.Fprintln(p.out, progressLine(r.Progress))
			p.printed = time.Now()
		}
		return
	}
	p.line.Store(progressLine(r.Progress))
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(20))
		p.bar = p.bars.AddBar(0, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.line.Load().(string) })))
	}
	p.bar.SetTotal(r.Progress.Total, false)
	p.bar.SetCurrent(min(r.Progress.Done, r.Progress.Total))
}

// Close removes the bar.
func (p *Progress) Close() {
	if p.bars != nil {
		p.bar.Abort(true)
		p.bars.Wait()
	}
}

func progressLine(p *store.Progress) string {
	line := p.Step + ": " + Count(p.Done)
	if p.Total > 0 {
		line += " of " + Count(p.Total)
	}
	line += " ids, " + Count(int64(p.Rate)) + "/s"
	if p.ETASeconds != nil {
		line += ", ETA " + Seconds(*p.ETASeconds)
	}
	return line
}
