package sqldb

import (
	"context"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// maxAddresses keeps an IN list well within the memory of MySQL's range
	// optimizer, past which it scans the table. With the 32 columns that an index
	// has at most, it also stays under 65,535 placeholders.
	maxAddresses = 1024
	// shrink is how much less is asked for after a read that was too heavy.
	shrink = 8
)

func (r *reader) Get(ctx context.Context, addresses [][]model.Value, snapshot bool, visit func(*readers.Record)) (readers.Stats, error) {
	c := &call{reader: r}
	rest := r.findable(addresses)
	once := visitOnce{reader: r, visit: visit}
	for most := maxAddresses; len(rest) > 0; {
		some := alike(rest[:min(len(rest), r.weight.fit(most))])
		err := c.read(ctx, fetch{filter: r.at(some), snapshot: snapshot, divisible: len(some) > 1}, once.next(len(some) < len(rest)))
		switch {
		case errors.Is(err, errHeavy):
			most = len(some) / shrink
		case err != nil:
			return c.stats, err
		default:
			rest, most = rest[len(some):], min(maxAddresses, 2*max(most, 1))
		}
	}
	return c.stats, ctx.Err()
}

// findable returns the distinct addresses that the columns can hold. They are
// sorted, so that a query touches neighbouring pages, with nulls first.
func (r *reader) findable(addresses [][]model.Value) [][]model.Value {
	var whole, partial [][]model.Value
	for _, address := range addresses {
		switch {
		case !r.holds(address):
		case hasNull(address):
			partial = append(partial, address)
		default:
			whole = append(whole, address)
		}
	}
	return append(distinct(partial), distinct(whole)...)
}

func distinct(addresses [][]model.Value) [][]model.Value {
	slices.SortFunc(addresses, order)
	return slices.CompactFunc(addresses, func(a, b []model.Value) bool { return order(a, b) == 0 })
}

func order(a, b []model.Value) int {
	return model.Order(&model.Value{Items: a}, &model.Value{Items: b})
}

// alike returns the leading addresses that one kind of condition can find.
func alike(addresses [][]model.Value) [][]model.Value {
	if i := slices.IndexFunc(addresses, func(a []model.Value) bool { return !hasNull(a) }); i > 0 {
		return addresses[:i]
	}
	return addresses
}

func (r *reader) holds(address []model.Value) bool {
	for i := range r.address {
		t, v := &r.address[i].Type, &address[i]
		if v.Kind != model.Null && (!fits(t, v) || !r.dialect.Holds(t, v)) {
			return false
		}
	}
	return true
}

// fits makes the checks that hold for every dialect.
func fits(t *readers.Type, v *model.Value) bool {
	switch v.Kind {
	case model.Int, model.Number:
		return t.Kind == model.Int || t.Kind == model.Number
	case model.Text:
		return t.Kind == model.Text && utf8.Valid(v.B)
	case model.Instant, model.Local, model.Date:
		year := v.UTC().Year()
		return t.Kind == v.Kind && 0 <= year && year <= 9999 && time.Duration(v.Nanos)%model.Unit(t.Prec) == 0
	case model.Time:
		return t.Kind == model.Time && time.Duration(v.I)%model.Unit(t.Prec) == 0
	case model.Invalid: // A date that a scan could not decode is found by its stored text.
		return len(v.Items) == 1 && dated(t.Kind)
	default:
		return t.Kind == v.Kind
	}
}

func dated(k model.Kind) bool { return k == model.Instant || k == model.Local || k == model.Date }

// visitOnce drops the records that an earlier read of the same Get gave, as when
// one asks for k1 and the next for K1.
type visitOnce struct {
	*reader
	visit func(*readers.Record)
	// seen holds, for each address as stored, the read that gave it.
	seen  map[string]int
	reads int
}

// next returns the visitor for one read; more tells whether others follow.
func (o *visitOnce) next(more bool) func(*readers.Record) {
	if exact(o.address) || !more && o.seen == nil {
		return o.visit
	}
	if o.seen == nil {
		o.seen = map[string]int{}
	}
	o.reads++
	var address []byte
	return func(record *readers.Record) {
		address = address[:0]
		for _, at := range o.addressAt {
			address = model.Encode(address, record.Row.Items[at])
		}
		if read, ok := o.seen[string(address)]; !ok || read == o.reads {
			o.seen[string(address)] = o.reads
			o.visit(record)
		}
	}
}
