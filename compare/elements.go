package compare

import (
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
	partners := r.of.pair(a, b)
	if len(a) == len(b) && !slices.Contains(partners, unpaired) {
		return
	}
	// Sorted, the elements get the same ordinals in whatever order they were read.
	orderA, orderB := r.of.sorted(a), r.of.sorted(b)
	taken := make([]bool, len(b))
	for _, j := range partners {
		if j != unpaired {
			taken[j] = true
		}
	}
	restA := slices.DeleteFunc(slices.Clone(orderA), func(i int) bool { return partners[i] != unpaired })
	restB := slices.DeleteFunc(orderB, func(j int) bool { return taken[j] })
	if r.match != nil {
		for i, j := range r.match.pair(pick(a, restA), pick(b, restB)) {
			if j != unpaired {
				partners[restA[i]], taken[restB[j]] = restB[j], true
			}
		}
		restB = slices.DeleteFunc(restB, func(j int) bool { return taken[j] })
	}

	labels := d.labels(r, slices.Concat(pick(a, orderA), pick(b, restB)))
	for n, i := range orderA {
		switch j := partners[i]; {
		case j == unpaired:
			d.add(r.of, path+"["+labels[n]+"]", &a[i], &null)
		case !r.of.equal(&a[i], &b[j]):
			d.value(r.of, path+"["+labels[n]+"]", &a[i], &b[j])
		}
	}
	for n, j := range restB {
		d.add(r.of, path+"["+labels[len(a)+n]+"]", &null, &b[j])
	}
}

func (r *rule) sorted(list []model.Value) []int {
	order := make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return r.order(&list[i], &list[j]) })
	return order
}

func pick(list []model.Value, positions []int) []model.Value {
	picked := make([]model.Value, len(positions))
	for n, i := range positions {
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
