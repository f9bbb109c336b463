package httpjson

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/config"
	"crosscheck/readers/feed"
)

const (
	// lookupBatch is how many records are looked up for at once.
	lookupBatch = 100
	// cacheBytes bounds the answers that are kept, each of which costs cacheOverhead more.
	cacheBytes    = 32 << 20
	cacheOverhead = 150
	// enoughMisses is how many ids, if none has an answer, show that a lookup's path is wrong.
	enoughMisses = 20
)

// lookups adds what a listing's lookups find to its records.
type lookups struct {
	*client
	*config.Feed
	concurrency int
	// cache holds answers as JSON, the latest used first.
	cache  *simplelru.LRU[question, string]
	cached int
	// misses counts each lookup's ids that had nothing, and answered says whether any had something.
	misses   map[*config.Lookup]int
	answered map[*config.Lookup]bool
	// hasID says, once there is a record, whether any had the path of a lookup's id.
	hasID map[*config.Lookup]bool
}

type question struct {
	lookup *config.Lookup
	id     string
}

func newLookups(c *client, declared *config.Feed, concurrency int) *lookups {
	l := &lookups{client: c, Feed: declared, concurrency: concurrency, misses: map[*config.Lookup]int{}, answered: map[*config.Lookup]bool{}}
	l.hasID = map[*config.Lookup]bool{}
	l.cache, _ = simplelru.NewLRU(math.MaxInt, func(q question, found string) { l.cached -= weight(q, found) })
	return l
}

func weight(q question, found string) int { return len(q.id) + len(found) + cacheOverhead }

// add runs the lookups in turn, so that one can take its ids from an earlier one.
func (l *lookups) add(ctx context.Context, records []feed.Node) error {
	for i := range l.Lookups {
		lookup := &l.Lookups[i]
		err := l.fill(ctx, lookup, records)
		for j := 0; err == nil && j < len(records); j++ {
			err = l.attach(lookup, &records[j])
		}
		if err != nil {
			return fmt.Errorf("lookup %s: %w", lookup.Name, err)
		}
		for l.cached > cacheBytes {
			l.cache.RemoveOldest()
		}
	}
	return nil
}

// idsOf returns a record's ids for a lookup, and what holds them, which may be nil.
func idsOf(lookup *config.Lookup, record *feed.Node) (ids []feed.Node, holder *feed.Node) {
	switch holder = find(record, lookup.ID); {
	case holder == nil:
		return nil, nil
	case holder.Kind == feed.Array:
		ids = slices.Clone(holder.Kids)
	default:
		ids = []feed.Node{*holder}
	}
	return slices.DeleteFunc(ids, func(id feed.Node) bool { return id.Text == "" && len(id.Kids) == 0 }), holder
}

// fill fetches what the records need and the cache lacks, each id once.
func (l *lookups) fill(ctx context.Context, lookup *config.Lookup, records []feed.Node) error {
	fetched := map[question]*string{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(l.concurrency)
	for i := range records {
		ids, holder := idsOf(lookup, &records[i])
		l.hasID[lookup] = l.hasID[lookup] || holder != nil
		for _, id := range ids {
			q := question{lookup, id.Text}
			if _, known := l.cache.Get(q); !known && fetched[q] == nil {
				found := new(string)
				fetched[q] = found
				group.Go(func() (err error) {
					*found, err = l.fetch(ctx, q)
					return err
				})
			}
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for q, found := range fetched {
		l.cache.Add(q, *found)
		l.cached += weight(q, *found)
		if *found == notFound {
			l.misses[lookup]++
		} else {
			l.answered[lookup] = true
		}
	}
	return nil
}

// notFound is null, spelled as no answer is.
const notFound = " null"

// vain refuses a lookup that only ever got 404, or whose id no record had. It is most
// likely a slip, and a repair would empty that field in every entity.
func (l *lookups) vain() error {
	for i := range l.Lookups {
		lookup := &l.Lookups[i]
		if found, looked := l.hasID[lookup]; looked && !found {
			return fmt.Errorf("lookup %s: no record has its id %q", lookup.Name, lookup.ID)
		}
		if l.misses[lookup] >= enoughMisses && !l.answered[lookup] {
			return fmt.Errorf("lookup %s: %w to all of its %d requests; is its path right?", lookup.Name, errNotFound, l.misses[lookup])
		}
	}
	return nil
}

func (l *lookups) fetch(ctx context.Context, q question) (string, error) {
	if strings.Trim(q.id, ".") == "" { // No escape keeps . and .. from climbing the path.
		return "", errors.New("an id is an object, a list, or only dots")
	}
	escaped := strings.ReplaceAll(url.QueryEscape(q.id), "+", "%20")
	answer, err := l.get(ctx, l.resolve(strings.ReplaceAll(q.lookup.Path, "{}", escaped)))
	switch {
	case errors.Is(err, errNotFound) && slices.Contains(l.Optional, q.lookup.Name):
		return notFound, nil
	case errors.Is(err, errNotFound):
		return "", fmt.Errorf("%w; if an id may have nothing, write optional: [%s]", err, q.lookup.Name)
	case err != nil:
		return "", err
	}
	found := find(&answer.Node, q.lookup.From)
	if found == nil {
		return "", fmt.Errorf("an answer has no %q", q.lookup.From)
	}
	text := found.AppendJSON(nil)
	if len(text) > feed.MaxRecord {
		return "", fmt.Errorf("an answer is over %d MiB", feed.MaxRecord>>20)
	}
	return string(text), nil
}

// attach gives a record the lookup's member, in place of any of that name. A list of ids gives a list.
func (l *lookups) attach(lookup *config.Lookup, record *feed.Node) error {
	ids, holder := idsOf(lookup, record)
	member := feed.Node{Kind: feed.Array}
	for _, id := range ids {
		text, _ := l.cache.Peek(question{lookup, id.Text})
		found, err := feed.ParseJSON(text)
		if err != nil {
			return err
		}
		if found.Kind != feed.Null {
			member.Kids = append(member.Kids, found)
		}
	}
	switch {
	case holder == nil:
		return nil
	case holder.Kind == feed.Array:
	case len(member.Kids) == 1:
		member = member.Kids[0]
	default:
		member = feed.Node{}
	}
	member.Name = lookup.Name
	record.Kids = append(slices.DeleteFunc(record.Kids, func(kid feed.Node) bool { return kid.Name == lookup.Name }), member)
	return nil
}
