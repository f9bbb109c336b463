// Package httpjson reads the records of a paged JSON listing, and looks up more of each by id.
package httpjson

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tomnomnom/linkheader"

	"crosscheck/internal/config"
	"crosscheck/readers/feed"
)

// Listing is a feed.Source.
type Listing struct {
	connection *config.Connection
	*config.Feed
}

// New returns the listing that a feed names. It sends no request.
func New(connection *config.Connection, declared *config.Feed) Listing {
	return Listing{connection, declared}
}

// Digest returns nil: only reading a listing tells what it holds.
func (Listing) Digest(context.Context) ([]byte, error) { return nil, nil }

func (l Listing) Read(ctx context.Context, _ []string, visit func(*feed.Record) error) ([]byte, error) {
	c := newClient(l.connection)
	defer c.close()
	p := &pager{client: c, Feed: l.Feed, seen: map[[sha256.Size]byte]bool{}, total: -1, lastPage: -1}
	p.next = p.counted()
	lookups, sum := newLookups(c, l.Feed, l.connection.MaxConnections), sha256.New()
	var spelled []byte
	for p.next != nil {
		at := feed.Place{Unit: "page", Number: p.pages + 1}
		records, err := p.turn(ctx)
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		for some := range slices.Chunk(records, lookupBatch) {
			if err := lookups.add(ctx, some); err != nil {
				return nil, at.Errorf("%w", err)
			}
			for i := range some {
				spelled = some[i].AppendJSON(spelled[:0])
				sum.Write(spelled)
				if err := visit(&feed.Record{Node: some[i], At: at}); err != nil {
					return nil, err
				}
			}
			clear(some)
		}
	}
	if p.records < p.total {
		return nil, fmt.Errorf("the listing broke off at page %d, after %d of its %d records", p.pages, p.records, p.total)
	}
	return sum.Sum(nil), lookups.vain()
}

// pager follows a listing from page to page.
type pager struct {
	*client
	*config.Feed
	next           *url.URL // Nil after the last page.
	pages, records int
	// total and lastPage are the counts as the server last gave them, or -1.
	total, lastPage int
	// seen holds the digests of the pages and URLs so far.
	seen map[[sha256.Size]byte]bool
}

// turn returns the next page's records.
func (p *pager) turn(ctx context.Context) ([]feed.Node, error) {
	if p.pages++; p.pages > p.Paging.MaxPages {
		return nil, fmt.Errorf("the listing has over %d pages; if it does end, raise max_pages", p.Paging.MaxPages)
	}
	if p.repeats([]byte(p.next.String())) {
		return nil, errors.New("the paging leads back to an earlier page, and would never end")
	}
	page, err := p.get(ctx, p.next)
	if err != nil {
		return nil, err
	}
	list := find(&page.Node, p.Records)
	switch {
	case list == nil || list.Kind != feed.Array:
		return nil, errors.New("the answer has no list of records; say with records where it is")
	case slices.ContainsFunc(list.Kids, func(n feed.Node) bool { return n.Kind != feed.Object }):
		return nil, errors.New("a record must be a JSON object")
	case len(list.Kids) > 0 && p.repeats(list.AppendJSON(nil)):
		return nil, errors.New("the server repeats an earlier page, so the paging would never end; does it know the parameter that paging names?")
	}
	p.records += len(list.Kids)
	return list.Kids, p.advance(page, len(list.Kids))
}

func (p *pager) repeats(content []byte) bool {
	digest := sha256.Sum256(content)
	repeated := p.seen[digest]
	p.seen[digest] = true
	return repeated
}

// advance finds the page that follows one with so many records.
func (p *pager) advance(page *answer, records int) error {
	total, err := count(page, p.Paging.Total)
	if err != nil {
		return err
	}
	lastPage, err := count(page, p.Paging.Pages)
	if err != nil {
		return err
	}
	if records == 0 { // A server that fails may answer with no records and counts of zero.
		total, lastPage = max(total, p.total), max(lastPage, p.lastPage)
	}
	p.total, p.lastPage = total, lastPage
	if p.Paging.Page == "" && p.Paging.Offset == "" {
		p.next, err = p.linked(page)
	} else if p.next = p.counted(); records == 0 || p.pages == lastPage || 0 <= total && total <= p.records {
		p.next = nil
	}
	switch {
	case err != nil || p.next != nil:
		return err
	case p.pages < lastPage:
		return fmt.Errorf("the listing broke off before its page %d", lastPage)
	case p.pages == lastPage && p.Paging.Page != "" && records == 0 && p.records > 0:
		return errors.New("the listing's last page is empty; if its pages count from 0, set first: 0")
	case total < 0 && p.promisesMore(page):
		return errors.New("the answer speaks of more pages, but paging does not lead to them; set paging.next, page or offset")
	default:
		return nil
	}
}

// counted returns the URL of the page after those that were read, by number or offset.
func (p *pager) counted() *url.URL {
	switch {
	case p.Paging.Page != "":
		return p.with(p.Paging.Page, strconv.Itoa(p.Paging.First+p.pages))
	case p.Paging.Offset != "":
		return p.with(p.Paging.Offset, strconv.Itoa(p.records))
	default:
		return p.resolve(p.Path)
	}
}

func (p *pager) with(parameter, value string) *url.URL {
	u := p.resolve(p.Path)
	query := u.Query()
	query.Set(parameter, value)
	u.RawQuery = query.Encode()
	return u
}

// linked returns the URL that a page's cursor or link leads to, or nil.
func (p *pager) linked(page *answer) (*url.URL, error) {
	next := p.pointer(page)
	switch {
	case next == nil:
		return nil, nil
	case next.Kind == feed.Object || next.Kind == feed.Array:
		return nil, errors.New("paging.next does not lead to a cursor or a link")
	case next.Text == "" || next.Kind == feed.Literal && next.Text == "false":
		return nil, nil
	case p.Paging.Cursor != "":
		return p.with(p.Paging.Cursor, next.Text), nil
	}
	u, err := page.url.Parse(next.Text)
	if err != nil {
		return nil, errors.New("the link to the next page is not a URL")
	}
	return u, p.checkOrigin(u)
}

func (p *pager) pointer(page *answer) *feed.Node {
	if p.Paging.Next != "" {
		return find(&page.Node, p.Paging.Next)
	}
	for _, link := range linkheader.ParseMultiple(page.header.Values("Link")) {
		if slices.Contains(strings.Fields(strings.ToLower(link.Rel)), "next") {
			return &feed.Node{Kind: feed.String, Text: link.URL}
		}
	}
	return nil
}

// count returns the number at a path, or -1 if the path is empty.
func count(page *answer, path string) (int, error) {
	if path == "" {
		return -1, nil
	}
	if n := find(&page.Node, path); n != nil {
		if number, err := strconv.Atoi(n.Text); err == nil {
			return number, nil
		}
	}
	return 0, fmt.Errorf("the answer has no number at %s", path)
}

func find(n *feed.Node, path string) *feed.Node {
	steps, _ := config.ParsePath(path) // The config checked it; an empty path has no steps.
	return n.Find(steps)
}
