package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/itchyny/timefmt-go"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/sample"
	"crosscheck/model"
	"crosscheck/readers"
)

// unfit says why two tables do not hold the same entities.
type unfit struct{ error }

// target is a table of the target, with the rows of each sampled entity.
type target struct {
	*readers.Table
	records [][]model.Value
	// byPartition is set if an entity is a partition, whose rows are a list.
	byPartition bool
}

// address returns the columns that find an entity.
func (t *target) address() []string {
	if t.byPartition {
		return t.Schema.PrimaryKey[:t.Schema.PartitionKey]
	}
	return t.Schema.PrimaryKey
}

// partitions returns the table with an entity for each partition, or nil if that makes no difference.
func (t *target) partitions() *target {
	if n := t.Schema.PartitionKey; n == 0 || n == len(t.Schema.PrimaryKey) {
		return nil
	}
	wide, last := &target{Table: t.Table, byPartition: true}, model.Key("")
	for _, record := range t.records {
		if key := model.KeyOf(record[0].Items[:t.Schema.PartitionKey]); key != last {
			wide.records, last = append(wide.records, nil), key
		}
		wide.records[len(wide.records)-1] = append(wide.records[len(wide.records)-1], record[0])
	}
	return wide
}

func (t *target) places() []*leaf {
	if !t.byPartition {
		return places(sample.Columns(t.Table, t.records))
	}
	firsts := make([][]model.Value, len(t.records))
	for i, rows := range t.records {
		firsts[i] = rows[:1]
	}
	var shared, own []*sample.Node
	once, all := sample.Columns(t.Table, firsts), sample.Columns(t.Table, t.records)
	for i, column := range t.Columns {
		if i < t.Schema.PartitionKey || column.Type.Static {
			shared = append(shared, once[i])
		} else {
			own = append(own, all[i])
		}
	}
	rows := &leaf{Node: sample.New(t.Schema.Name, &readers.Type{Kind: model.List}, nil), path: "its rows", rows: places(own)}
	return append(places(shared), rows)
}

// entity is how a table of the source, with those that join it, pairs with a table of the target.
type entity struct {
	*level
	target *target
	keys   int // So many of the first pairs are the key.
	locate []located
	// sampled counts the target's entities that were looked for in the source, and found those that were there.
	sampled, found int
}

// located computes a column of the target's primary key from a pair's field.
type located struct {
	column string
	from   *pair
	config.Conversions
}

func (in *inference) pairEntity(ctx context.Context, schema *readers.Schema, t *target) (*entity, error) {
	context := slices.Concat(subject(schema.Name), subject(t.Schema.Name))
	root, targets := &table{Table: sample.Table(schema)}, t.places()
	root.fill(nil)
	key := pairKey(root, t, targets, context)
	if key == nil {
		return nil, unfit{fmt.Errorf("no key of %s pairs with its primary key (%s)", schema.Name, strings.Join(t.address(), ", "))}
	}
	(&explorer{links: in.links, vocabulary: vocabulary(targets)}).grow(root, targets, 0)
	records, err := in.lookUp(ctx, root, key)
	if err != nil {
		return nil, err
	}

	// Values are weighed only where both sides have the entity.
	common, sources := &target{Table: t.Table, byPartition: t.byPartition}, [][]model.Value{}
	for i, record := range records {
		if len(record) > 0 {
			common.records, sources = append(common.records, t.records[i]), append(sources, record)
		}
	}
	e := &entity{target: t, keys: len(key), sampled: len(records), found: len(sources)}
	if root.fill(sources); e.found > 0 {
		targets = common.places()
	}
	leaves := root.leaves(nil)
	for _, p := range key {
		p.source, p.target = column(leaves, p.source.Name), column(targets, p.target.Name)
		p.source.isKey = true
	}
	e.level = pairLevel(root, leaves, targets, context, key...)
	e.withholdCodes(in.codes)
	return e, e.locateRest(targets)
}

func column(leaves []*leaf, name string) *leaf {
	if i := slices.IndexFunc(leaves, func(l *leaf) bool { return l.path == config.QuoteSegment(name) }); i >= 0 {
		return leaves[i]
	}
	return nil
}

func vocabulary(targets []*leaf) (all []string) {
	for _, l := range targets {
		if all = append(all, words(l.Name)...); l.repeats() {
			all = append(all, vocabulary(l.elements())...)
		}
	}
	return all
}

// pairKey finds a key of the source among the columns of the target's address.
func pairKey(root *table, t *target, targets []*leaf, context []string) []*pair {
	var address []*leaf
	for _, name := range t.address() {
		if l := column(targets, name); l != nil {
			address = append(address, l)
		}
	}
	sources, primary := root.leaves(nil), root.Schema.PrimaryKey
	keys := [][]string{primary}
	for _, index := range root.Schema.Indexes {
		if index.Unique {
			keys = append(keys, index.Columns)
		}
	}
	for _, names := range keys {
		var own []*leaf
		for _, name := range names {
			own = append(own, column(sources, name))
		}
		if pairs := byName(own, address, context); len(pairs) == len(names) && len(pairs) > 0 {
			return pairs
		}
	}
	if pairs := byName(sources, address, context); len(pairs) == len(t.address()) && !t.byPartition {
		return pairs // No index says that it is unique, which validate will point out.
	}
	if len(primary) == 1 && len(address) == 1 {
		return []*pair{{source: column(sources, primary[0]), target: address[0]}}
	}
	return nil
}

func byName(sources, targets []*leaf, context []string) (pairs []*pair) {
	targets = slices.Clone(targets)
	for _, source := range sources {
		if source == nil || len(targets) == 0 {
			continue
		}
		best := slices.MaxFunc(targets, func(a, b *leaf) int { return cmp.Compare(source.resembles(a, context), source.resembles(b, context)) })
		if name := source.resembles(best, context); name >= strongName {
			pairs = append(pairs, &pair{source: source, target: best, name: name})
			targets = slices.DeleteFunc(targets, func(l *leaf) bool { return l == best })
		}
	}
	return pairs
}

// lookUp reads the source's entity for each of the target's. It settles how the key is read: in the
// plainest way that finds them.
func (in *inference) lookUp(ctx context.Context, root *table, key []*pair) (records [][]model.Value, err error) {
	for _, p := range key {
		if p.typ = commonType(p.source.Node, p.target.Node); p.typ == "" || p.typ == model.TypeJSON || p.typ == model.TypeFloat {
			return nil, unfit{fmt.Errorf("%s.%s and its %s have no type in common that a key can have", root.Schema.Name, p.source.Name, p.target.Name)}
		}
	}
	try := func() (found bool) {
		records, err = fetch(ctx, in.source, root, key, targetKeys(key))
		return err != nil || slices.ContainsFunc(records, func(r []model.Value) bool { return len(r) > 0 })
	}
	if try() {
		return records, err
	}
	for _, p := range key {
		plain := p.reading
		for _, p.reading = range readings(p.source, p.target)[1:] {
			if p.fromSource.Format == "" && p.fromSource.Scale+p.fromTarget.Scale == 0 && p.fromSource.Values == nil && try() {
				return records, err
			}
		}
		p.reading = plain
	}
	return records, nil
}

// targetKeys returns the key of each sampled entity of the target, or nil where it cannot be read.
func targetKeys(key []*pair) [][]model.Value {
	keys := make([][]model.Value, len(key[0].target.Values))
	for i := range keys {
		for _, p := range key {
			if values := p.target.mapped(p.typ, p.fromTarget)[i]; len(values) == 1 && values[0].Kind != model.Invalid {
				keys[i] = append(keys[i], values[0])
			}
		}
		if len(keys[i]) < len(key) {
			keys[i] = nil
		}
	}
	return keys
}

// locateRest computes the columns of the target's address that are not in the key.
func (e *entity) locateRest(targets []*leaf) error {
	for _, name := range e.target.address() {
		place := column(targets, name)
		if place == nil {
			return unfit{fmt.Errorf("its key column %s cannot be read", name)}
		}
		switch i := slices.IndexFunc(e.pairs, func(p *pair) bool { return p.target == place }); {
		case i >= e.keys && len(e.pairs[i].source.via) <= 1:
			e.locate = append(e.locate, located{name, e.pairs[i], e.pairs[i].fromTarget})
		case i < 0 || i >= e.keys:
			l, ok := e.bucket(place)
			if !ok {
				return unfit{fmt.Errorf("nothing in %s gives its key column %s; see `locate` in the config reference", e.table.Schema.Name, name)}
			}
			e.locate, e.left = append(e.locate, l), slices.DeleteFunc(e.left, func(l *leaf) bool { return l == place })
		}
	}
	if e.target.byPartition && !slices.ContainsFunc(e.lists, func(l *list) bool { return l.target.rows != nil }) {
		return unfit{errors.New("no child table of " + e.table.Schema.Name + " pairs with the rows of a partition")}
	}
	return nil
}

var bucketFormats = []string{"%Y-%m", "%Y%m", "%Y-%m-%d", "%Y%m%d", "%Y", "%Y/%m", "%Y-%m-01", "%Y-%m-%dT%H", "%Y-%m-%d %H", "%Y%m%d%H"}

// bucket finds the time, and the format of it, that a column holds. Of several times that fall in the
// same bucket, such as created and updated, it takes the one that does so most often.
func (e *entity) bucket(place *leaf) (best located, ok bool) {
	most, asText := 0.0, place.mapped(model.TypeText, config.Conversions{})
	for _, p := range e.pairs {
		if p.typ != model.TypeTimestamp && p.typ != model.TypeDate || len(p.source.via) > 1 {
			continue
		}
		convert := mapping.Probe(p.typ, &p.fromSource)
		for _, format := range bucketFormats {
			spelled := sample.Each(p.source.Values, func(v model.Value) []model.Value {
				v = convert(v)
				return []model.Value{model.TextOf(timefmt.Format(v.UTC(), format))}
			})
			if seen := weigh(model.TypeText, spelled, asText); seen.confirms() && seen.share > most {
				best, most, ok = located{column: place.Name, from: p}, seen.share, true
				if place.Kind != model.Date || format != "%Y-%m-%d" {
					best.Format = format
				}
			}
		}
	}
	return best, ok
}
