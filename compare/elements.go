package compare

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"crosscheck/model"
)

const maxLabel = 100

// elements reports the differences between two unordered lists. Equal elements
// pair first; the rest pair by the list's match fields, if it has any.
func (d *differ) elements(r *rule, path string, a, b []model.Value) {
	if len(a) <= smallList && r.equalLists(a, b) { // A long list is paired once, below.
		return
	}
	// Sorted, the elements get the same partners and ordinals in whatever order they were read.
	a, b = r.sorted(model.Value{Kind: model.List, Items: a}).Items, r.sorted(model.Value{Kind: model.List, Items: b}).Items
	partners := r.of.pair(a, b)
	taken := make([]bool, len(b))
	for _, j := range partners {
		if j != unpaired {
			taken[j] = true
		}
	}
	restA := slices.DeleteFunc(positions(len(a)), func(i int) bool { return partners[i] != unpaired })
	restB := slices.DeleteFunc(positions(len(b)), func(j int) bool { return taken[j] })
	if r.match != nil {
		for i, j := range r.match.pair(pick(a, restA), pick(b, restB)) {
			if j != unpaired {
				partners[restA[i]], taken[restB[j]] = restB[j], true
			}
		}
		restB = slices.DeleteFunc(restB, func(j int) bool { return taken[j] })
	}

	labels := d.labels(r, slices.Concat(a, pick(b, restB)))
	for i, j := range partners {
		switch {
		case j == unpaired:
			d.add(r.of, path+"["+labels[i]+"]", &a[i], &null)
		case !r.of.equal(&a[i], &b[j]):
			d.value(r.of, path+"["+labels[i]+"]", &a[i], &b[j])
		}
	}
	for n, j := range restB {
		d.add(r.of, path+"["+labels[len(a)+n]+"]", &null, &b[j])
	}
}

// sorted returns a copy of v in which every unordered list is sorted.
func (r *rule) sorted(v model.Value) model.Value {
	if v.Kind != model.Object && v.Kind != model.List && v.Kind != model.Map {
		return v
	}
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		inner := r.of
		if v.Kind == model.Object {
			inner = r.fields[i]
		}
		v.Items[i] = inner.sorted(v.Items[i])
	}
	if v.Kind == model.List && !r.Ordered {
		order := positions(len(v.Items))
		slices.SortFunc(order, func(i, j int) int {
			if c := r.of.order(&v.Items[i], &v.Items[j]); c != 0 {
				return c
			}
			return orderHints(v.Items[i], v.Items[j])
		})
		v.Items = pick(v.Items, order)
	}
	return v
}

// orderHints orders values of the same content, which may yet pair differently.
func orderHints(a, b model.Value) int {
	return cmp.Or(cmp.Compare(a.Prec, b.Prec), cmp.Compare(a.Alt, b.Alt), slices.CompareFunc(a.Items, b.Items, orderHints))
}

func positions(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func pick(list []model.Value, at []int) []model.Value {
	picked := make([]model.Value, len(at))
	for n, i := range at {
		picked[n] = list[i]
	}
	return picked
}

// labels names each element. The second and later of those that share a name get an ordinal.
func (d *differ) labels(r *rule, elements []model.Value) []string {
	labels := make([]string, len(elements))
	seen := make(map[string]int, len(elements))
	for i := range elements {
		label := d.elementLabel(r, &elements[i])
		if seen[label]++; seen[label] > 1 {
			label += "#" + strconv.Itoa(seen[label])
		}
		labels[i] = label
	}
	return labels
}

func (d *differ) elementLabel(r *rule, v *model.Value) string {
	switch {
	case r.match != nil && v.Kind != model.Invalid:
		parts := make([]string, len(r.Match))
		for n, name := range r.Match {
			i := r.Of.Index(name)
			parts[n] = name + "=" + d.label(item(v, i), r.Of.Fields[i].Mask)
		}
		return strings.Join(parts, ",")
	case r.Of.Type.Scalar():
		return d.label(v, r.Of.Mask)
	default:
		var f Fingerprinter
		sum, _ := f.sum(r.of, v)
		return d.digest(appendSum(nil, sum))
	}
}

// label spells a scalar for use in a path.
func (d *differ) label(v *model.Value, masked bool) string {
	text := v.AppendText(nil)
	switch {
	case masked && v.Kind != model.Null:
		return d.digest(text)
	case len(text) > maxLabel:
		return model.Storable(text, maxLabel) + d.digest(text)
	default:
		return model.Storable(text, maxPath)
	}
}

func (d *differ) digest(content []byte) string {
	mac := hmac.New(sha256.New, d.secret)
	mac.Write(content)
	return "~" + hex.EncodeToString(mac.Sum(nil)[:6])
}
