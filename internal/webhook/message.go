package webhook

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"crosscheck/internal/store"
)

const runFailed = "run_failed"

type notice struct {
	id       int64
	event    string
	attempts int
	run      runRow
}

// runRow is a row of the run table, in JSON.
type runRow struct {
	ID         int64        `json:"id"`
	Check      string       `json:"check_name"`
	Status     store.Status `json:"status"`
	Mode       store.Mode   `json:"mode"`
	From       *time.Time   `json:"window_from"`
	To         *time.Time   `json:"window_to"`
	FinishedAt *time.Time   `json:"finished_at"`
	Error      string       `json:"error"`
	Opened     int64        `json:"opened"`
	Resolved   int64        `json:"resolved"`
	store.Counts
}

// Message is the body of a call. Slack shows Text, and ignores the rest.
type Message struct {
	Text string `json:"text"`
	// ID is the same in every attempt, so that a receiver can drop repeats.
	ID         int64        `json:"id"`
	Event      string       `json:"event"`
	Check      string       `json:"check"`
	Run        int64        `json:"run"`
	Status     store.Status `json:"status"`
	Mode       store.Mode   `json:"mode"`
	From       *time.Time   `json:"from"`
	To         *time.Time   `json:"to"`
	FinishedAt *time.Time   `json:"finished_at"`
	Error      string       `json:"error,omitempty"`
	Opened     int64        `json:"opened"`
	Resolved   int64        `json:"resolved"`
	Counts     store.Counts `json:"counts"`
}

// slackText keeps an error's words from becoming a link or a mention, such as <!channel>.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (n *notice) message() Message {
	r := n.run
	return Message{
		Text: slackText.Replace(n.text()), ID: n.id, Event: n.event, Check: r.Check, Run: r.ID, Status: r.Status, Mode: r.Mode,
		From: utc(r.From), To: utc(r.To), FinishedAt: utc(r.FinishedAt), Error: r.Error, Opened: r.Opened, Resolved: r.Resolved, Counts: r.Counts,
	}
}

func utc(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}

func (n *notice) text() string {
	r := n.run
	subject := fmt.Sprintf("crosscheck: run %d of %s (%s)", r.ID, r.Check, r.Mode)
	opened := fmt.Sprintf("opened %s %s", humanize.Comma(r.Opened), english.PluralWord(int(r.Opened), "discrepancy", "discrepancies"))
	switch {
	case n.event != runFailed:
		return fmt.Sprintf("%s %s. Of %s checked: %s.", subject, opened, humanize.Comma(r.Judged()), drift(r.Counts))
	case r.Opened > 0:
		return fmt.Sprintf("%s %s, and then failed: %s", subject, opened, r.Error)
	default:
		return fmt.Sprintf("%s failed: %s", subject, r.Error)
	}
}

func drift(c store.Counts) string {
	return fmt.Sprintf("%s different, %s missing, %s extra, %s invalid",
		humanize.Comma(c.Different), humanize.Comma(c.Missing), humanize.Comma(c.Extra), humanize.Comma(c.Invalid))
}
