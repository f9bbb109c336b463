package httpjson

import (
	"regexp"
	"slices"
	"strconv"

	"crosscheck/readers/feed"
)

// The names by which answers commonly tell of other pages.
var (
	moreWord  = regexp.MustCompile(`(?i)^has_?(more|next)`)
	linkWord  = regexp.MustCompile(`(?i)next|cursor|total_?pages`)
	totalWord = regexp.MustCompile(`(?i)^(count|total_?(count|results|records|items|elements|entries)?)$`)
	sliceWord = regexp.MustCompile(`(?i)^(limit|offset|skip|start|page|per_?page|page_?size)$`)
)

// promisesMore reports whether the answer at which a listing ends says that there is more.
// It keeps a forgotten or misspelled paging from passing a part off as all.
func (p *pager) promisesMore(page *answer) bool {
	unpaged := p.pages == 1 && p.Paging.Page == "" && p.Paging.Offset == "" && p.pointer(page) == nil
	return inEnvelope(&page.Node, func(object, member *feed.Node) bool {
		switch {
		case moreWord.MatchString(member.Name):
			return member.Text == "true" || member.Text == "1"
		case !unpaged:
			return false
		case totalWord.MatchString(member.Name): // Without a limit or the like beside it, it may be a sum of money.
			total, err := strconv.Atoi(member.Text)
			return err == nil && total > p.records && slices.ContainsFunc(object.Names(), sliceWord.MatchString)
		default:
			return linkWord.MatchString(member.Name) && !slices.Contains([]string{"", "false", "0", "1"}, member.Text)
		}
	})
}

// inEnvelope reports whether any member outside an answer's lists passes a test.
func inEnvelope(n *feed.Node, passes func(object, member *feed.Node) bool) bool {
	return n.Kind == feed.Object && slices.ContainsFunc(n.Kids, func(kid feed.Node) bool {
		return passes(n, &kid) || inEnvelope(&kid, passes)
	})
}
