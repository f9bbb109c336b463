package infer

import (
	"slices"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// translate looks for a few codes that the target spells otherwise, as "paid" for P, and reports whether it found them.
func (p *pair) translate() bool {
	const mostCodes, fewestOfEach = 12, 3
	if p.source.Kind != model.Text && p.source.Kind != model.Int || p.target.Kind != model.Text {
		return false
	}
	values, counts, seen := map[string]*string{}, map[[2]string]int{}, 0
	for i, own := range p.source.mapped(model.TypeText, config.Conversions{}) {
		if len(own) != 1 || i >= len(p.target.Values) || len(p.target.Values[i]) != 1 {
			continue
		}
		code, word := own[0].String(), p.target.Values[i][0].String()
		counts[[2]string{code, word}]++
		if seen++; values[code] == nil || counts[[2]string{code, word}] > counts[[2]string{code, *values[code]}] {
			values[code] = &word
		}
	}
	spellings := map[string]bool{}
	for _, word := range values {
		spellings[*word] = true
	}
	// A target that holds one word for every code has lost the value: that is drift.
	if len(values) < 2 || len(values) > mostCodes || len(spellings) < len(values) || seen < fewestOfEach*len(values) {
		return false
	}
	r := reading{typ: model.TypeText, fromSource: config.Conversions{Values: values}}
	e := weigh(r.typ, p.source.mapped(r.typ, r.fromSource), p.target.mapped(r.typ, r.fromTarget))
	if p.coded = e.confirms(); p.coded {
		p.reading, p.evidence = r, e
	}
	return p.coded
}

// withholdCodes takes out the pairs whose translation is not to be written. Without it, they would all differ.
func (v *level) withholdCodes(allowed bool) {
	v.pairs = slices.DeleteFunc(v.pairs, func(p *pair) bool {
		withheld := p.coded && (!allowed || sensitive(p))
		if withheld {
			v.withheld = append(v.withheld, p)
		}
		return withheld
	})
	v.lists = slices.DeleteFunc(v.lists, func(l *list) bool {
		l.withholdCodes(allowed)
		empty := len(l.pairs)+len(l.lists) == 0
		if empty {
			v.left = append(v.left, l.target)
		}
		return empty
	})
}
