package sqldb

import (
	"fmt"
	"hash/crc32"
	"math"

	"crosscheck/model"
	"crosscheck/readers"
)

type partKind int

const (
	// wholeTable is the nil Part, and the start of a sample.
	wholeTable partKind = iota
	// keyRange is the root rows with a key in (lo, hi].
	keyRange
	// nullKeys is the root rows with a null in their key, which no range holds.
	nullKeys
	// timeRange is a table's rows that changed in a period.
	timeRange
	// oneTime is a table's rows that changed at period.from, with a key above lo.
	oneTime
)

// part is a readers.Part, decoded.
type part struct {
	kind  partKind
	table int
	// lo and hi are nil where open.
	lo, hi []model.Value
	// rows is about how many rows a keyRange or a timeRange holds, or 0 if nobody has looked.
	rows int
	// hops is how many slices to cut next from a keyRange of unknown size.
	hops   int
	share  float64
	period period
	// until is the window's own end, for the part that holds its latest changes; else nil.
	// It has one item, which is null for an open window.
	until []model.Value
}

// period is a range of change times. It includes from and excludes to, unless
// told otherwise. A null bound is open.
type period struct {
	from, to       model.Value
	after, through bool
}

const partFields = 13

var errForeignPart = fmt.Errorf("%w: a table's key has changed since this run began; start a new run", readers.ErrRefused)

func (r *reader) encode(parts ...part) []readers.Part {
	number := func(i int64) model.Value { return model.Value{Kind: model.Int, I: i} }
	var encoded []readers.Part
	for _, p := range parts {
		encoded = append(encoded, model.Encode(nil,
			number(int64(p.kind)), number(int64(p.table)), number(r.nodes[p.table].keyMark()),
			model.Value{Kind: model.List, Items: p.lo}, model.Value{Kind: model.List, Items: p.hi},
			number(int64(p.rows)), number(int64(p.hops)), number(int64(math.Float64bits(p.share))),
			p.period.from, p.period.to, model.BoolOf(p.period.after), model.BoolOf(p.period.through),
			model.Value{Kind: model.List, Items: p.until}))
	}
	return encoded
}

func (r *reader) decode(encoded readers.Part) (part, error) {
	if len(encoded) == 0 {
		return part{}, nil
	}
	v, err := model.Decode(nil, encoded)
	if err != nil || len(v) != partFields || v[1].I < 0 || v[1].I >= int64(len(r.nodes)) || v[2].I != r.nodes[v[1].I].keyMark() {
		return part{}, errForeignPart
	}
	return part{
		kind: partKind(v[0].I), table: int(v[1].I), lo: v[3].Items, hi: v[4].Items,
		rows: int(v[5].I), hops: int(v[6].I), share: math.Float64frombits(uint64(v[7].I)),
		period: period{from: v[8], to: v[9], after: v[10].I != 0, through: v[11].I != 0}, until: v[12].Items,
	}, nil
}

// keyMark identifies the order that a part's bounds are in. Under another key or
// collation, the parts that remain would not cover the rows that remain.
func (n *node) keyMark() int64 {
	return int64(crc32.ChecksumIEEE([]byte(list(each(n.key, func(t Term) string { return t.SQL + t.Class })))))
}
