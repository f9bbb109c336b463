package compare

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"crosscheck/model"
)

// Kind says what sort of discrepancy a Difference is.
type Kind string

// The kinds of discrepancy.
const (
	Different Kind = "different"
	Missing   Kind = "missing"
	Extra     Kind = "extra"
	Invalid   Kind = "invalid"
)

const (
	// MaxPaths is the number of differences kept for one entity. One more, at
	// MorePath, counts the rest.
	MaxPaths = 100
	// MorePath is the path of that difference.
	MorePath = "*"

	maxValue = 1000
	maxBytes = maxValue/2 - 1 // As many as fit a value, in hex.
	maxPath  = 1000
)

// Difference is one path at which two entities differ. Its texts are safe to
// store: escaped, cut and masked.
type Difference struct {
	Kind  Kind
	Field string
	Path  string
	// Values holds each side's value, or nil for null.
	Values [2]*string
	// Detail says why a value is invalid, or what else the other fields cannot.
	Detail string
	// Stamps change whenever a side's whole value does.
	Stamps [2]uint64
}

var null model.Value

// Diff returns what differs between two entities.
func (c *Comparer) Diff(source, target *model.Value) []Difference {
	d := differ{Comparer: c}
	d.value(c.root, "", source, target)
	if d.more > 0 {
		d.found = append(d.found, Difference{
			Kind: Different, Path: MorePath, Stamps: d.moreStamps,
			Detail: fmt.Sprintf("%d more paths differ; only the first %d are kept", d.more, MaxPaths),
		})
	}
	return d.found
}

type differ struct {
	*Comparer
	found []Difference
	more  int
	// moreStamps sums the stamps of the differences that are not kept.
	moreStamps [2]uint64
}

func (d *differ) value(r *rule, path string, a, b *model.Value) {
	switch {
	case a.Kind == model.Invalid || b.Kind == model.Invalid || r.Type.Scalar():
		if !r.equal(a, b) {
			d.add(r, path, a, b)
		}
	case r.Type == model.TypeObject:
		for i, field := range r.fields {
			if x, y := item(a, i), item(b, i); field.Type == model.TypeList || !field.equal(x, y) {
				d.value(field, dotted(path, field.Name), x, y)
			}
		}
	case r.Type == model.TypeMap:
		d.entries(r, path, a.Items, b.Items)
	case r.Ordered:
		for i := range max(len(a.Items), len(b.Items)) {
			if x, y := item(a, i), item(b, i); i >= len(a.Items) || i >= len(b.Items) {
				d.add(r.of, path+"["+strconv.Itoa(i)+"]", x, y)
			} else if !r.of.equal(x, y) {
				d.value(r.of, path+"["+strconv.Itoa(i)+"]", x, y)
			}
		}
	default:
		x, y := r.sift(a.Items, b.Items)
		d.elements(r, path, x, y)
	}
}

// item returns a field or an element, or null where there is none.
func item(v *model.Value, i int) *model.Value {
	if i >= len(v.Items) {
		return &null
	}
	return &v.Items[i]
}

// entries walks two maps, whose keys are sorted.
func (d *differ) entries(r *rule, path string, a, b []model.Value) {
	for len(a) > 0 || len(b) > 0 {
		at := func(key *model.Value) string { return path + "[" + d.label(key, r.Mask) + "]" }
		switch {
		case len(b) == 0 || len(a) > 0 && bytes.Compare(a[0].B, b[0].B) < 0:
			d.add(r.of, at(&a[0]), &a[1], &null)
			a = a[2:]
		case len(a) == 0 || !bytes.Equal(a[0].B, b[0].B):
			d.add(r.of, at(&b[0]), &null, &b[1])
			b = b[2:]
		default:
			if !r.of.equal(&a[1], &b[1]) {
				d.value(r.of, at(&a[0]), &a[1], &b[1])
			}
			a, b = a[2:], b[2:]
		}
	}
}

func (d *differ) add(r *rule, path string, a, b *model.Value) {
	if len(d.found) == MaxPaths {
		d.more++
		d.moreStamps = [2]uint64{d.moreStamps[0] + d.Stamp(a), d.moreStamps[1] + d.Stamp(b)}
		return
	}
	diff := Difference{Kind: Different, Field: r.dotted, Path: d.unique(path)}
	for side, v := range []*model.Value{a, b} {
		if r != d.root {
			diff.Values[side] = show(r.Field, v)
		}
		diff.Stamps[side] = d.Stamp(v)
		r.each(v, func(_ *rule, v *model.Value) {
			if v.Kind == model.Invalid && diff.Kind != Invalid {
				diff.Kind, diff.Detail = Invalid, model.Side(side).String()+": "+model.Storable(v.B, maxValue)
			}
		})
	}
	if diff.Kind == Different && !r.Mask {
		diff.Detail = pastPreview(a, b)
	}
	d.found = append(d.found, diff)
}

// pastPreview says where two long values part, if their previews may not show it.
func pastPreview(a, b *model.Value) string {
	same := 0
	for same < min(len(a.B), len(b.B)) && a.B[same] == b.B[same] {
		same++
	}
	if same < maxBytes {
		return ""
	}
	return fmt.Sprintf("the first %d bytes are the same", same)
}

// unique bounds a path's length, and sets it apart from any that it reads like.
func (d *differ) unique(path string) string {
	if len(path) > maxPath {
		path = model.Storable([]byte(path), maxPath) + d.digest([]byte(path))
	}
	for _, other := range d.found {
		if other.Path == path {
			return path + "#" + strconv.Itoa(len(d.found))
		}
	}
	return path
}

// Stamp returns a number that changes whenever v does, and does not reveal it.
func (c *Comparer) Stamp(v *model.Value) uint64 {
	var room [256]byte
	return xxh3.Hash(model.Encode(append(room[:0], c.secret...), *v))
}

func show(f *model.Field, v *model.Value) *string {
	var text []byte
	switch {
	case v.Kind == model.Null || v.Kind == model.Invalid && len(v.Items) == 0:
		return nil
	case v.Kind == model.Object || v.Kind == model.List || v.Kind == model.Map && !f.Mask:
		text = v.AppendJSON(nil, f)
	case f.Hides():
		text = []byte(model.Masked)
	case v.Kind == model.Text:
		text = v.B
	case v.Kind == model.Bytes && len(v.B) > maxBytes:
		return new(fmt.Sprintf("%#x… (%d bytes)", v.B[:maxBytes], len(v.B)))
	default:
		text = v.AppendText(nil)
	}
	shown := model.Storable(text, maxValue)
	return &shown
}
