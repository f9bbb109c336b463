package job

import (
	"fmt"
	"slices"
	"time"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
)

// Outcome is how a selected id ends.
type Outcome string

// The outcomes. Those that are discrepancies equal their compare.Kind.
const (
	Match     Outcome = "match"
	Absent    Outcome = "absent"
	Different         = Outcome(compare.Different)
	Missing           = Outcome(compare.Missing)
	Extra             = Outcome(compare.Extra)
	Invalid           = Outcome(compare.Invalid)
	InFlight  Outcome = "in_flight"
	Unread    Outcome = "unread"
	// Outside is not counted: the id is no part of the check.
	Outside Outcome = "outside"
)

// observation is what one reading says of an entity. It is no verdict yet.
type observation struct {
	outcome  Outcome
	findings []store.Finding
	// stamp changes whenever a stored record of the entity does, on either side.
	stamp uint64
}

// outcomeOf returns the outcome of an entity with some findings: that of the gravest.
func outcomeOf(findings []store.Finding) Outcome {
	for _, kind := range []compare.Kind{compare.Invalid, compare.Missing, compare.Different} {
		if slices.ContainsFunc(findings, func(f store.Finding) bool { return f.Kind == kind }) {
			return Outcome(kind)
		}
	}
	return Extra
}

// judge compares what a reading found. It does no I/O.
func (c *Checker) judge(r *reading, now time.Time) observation {
	if r.same() {
		return observation{outcome: Match}
	}
	var o observation
	var present [2][]row
	var deleted bool
	for which, rows := range r.rows {
		outside := len(rows) > 0
		for i := range rows {
			o.stamp += rows[i].stamp * uint64(2*which+1)
			outside = outside && rows[i].state == mapping.Outside
			deleted = deleted || rows[i].state == mapping.Deleted && model.Side(which) == model.Source
		}
		if outside {
			return observation{outcome: Outside}
		}
		present[which] = presentRows(rows)
	}
	source, target := present[model.Source], present[model.Target]

	o.outcome = Absent
	switch side, _, stray := r.key.Stray(); {
	case stray:
		if len(present[side]) > 0 {
			o.findings = invalid(side, "the stored key is null, or is not how the map spells any key")
		}
	case r.values == nil:
		o.outcome = Outside
	case len(source) > 1:
		o.findings = invalid(model.Source, fmt.Sprintf("%d rows hold this key", len(source)))
	case len(source) == 0 && (c.Check.Extras || deleted):
		o.findings = c.extras(target, len(target) == 1)
	case len(source) == 1:
		o.outcome, o.findings = Match, c.compareRows(&source[0], target)
		if len(o.findings) > 0 && c.expired(&source[0].value, now) {
			// The target may rightly have dropped any of it, but what it still holds must be right.
			o.outcome, o.findings = Absent, slices.DeleteFunc(o.findings, func(f store.Finding) bool {
				return f.Kind == compare.Missing || f.Kind != compare.Extra && f.Path != "" && f.Values[model.Target] == nil ||
					f.Kind == compare.Invalid && len(target) == 0
			})
		}
	}
	if len(o.findings) > 0 {
		o.outcome = outcomeOf(o.findings)
	}
	return o
}

func presentRows(rows []row) []row {
	gone := func(r row) bool { return r.state != mapping.Present }
	if slices.ContainsFunc(rows, gone) {
		return slices.DeleteFunc(slices.Clone(rows), gone)
	}
	return rows
}

func invalid(side model.Side, why string) []store.Finding {
	return []store.Finding{{Difference: compare.Difference{Kind: compare.Invalid, Detail: side.String() + ": " + why}}}
}

// compareRows compares a source entity with the target row that is in its place.
// Any other row of the same key is extra.
func (c *Checker) compareRows(source *row, target []row) (findings []store.Finding) {
	if len(target) > 1 {
		// The same row must be chosen at every read.
		target = slices.SortedFunc(slices.Values(target), func(a, b row) int {
			return model.Order(&model.Value{Items: b.address}, &model.Value{Items: a.address})
		})
	}
	if why := c.unusable(source); why != "" {
		return invalid(model.Source, why)
	}
	i := slices.IndexFunc(target, func(r row) bool { return c.placed(source, &r) })
	if i < 0 {
		missing := compare.Difference{Kind: compare.Missing, Stamps: [2]uint64{c.Comparer.Stamp(&source.value)}}
		return append([]store.Finding{{Difference: missing}}, c.extras(target, false)...)
	}
	placed := &target[i]
	if len(target) > 1 {
		others := slices.DeleteFunc(slices.Clone(target), func(r row) bool { return sameAddress(r.address, placed.address) })
		if twins := len(target) - len(others); twins > 1 {
			return invalid(model.Target, fmt.Sprintf("%d rows hold this key", twins))
		}
		findings = c.extras(others, false)
	}
	if !c.Comparer.Equal(&source.value, &placed.value) {
		for _, difference := range c.Comparer.Diff(&source.value, &placed.value) {
			findings = append(findings, store.Finding{Difference: difference, Place: c.place(placed)})
		}
	}
	return findings
}

// unusable says why a source entity cannot even be looked for in the target, if so.
func (c *Checker) unusable(source *row) string {
	if source.value.Kind == model.Invalid {
		return string(source.value.B)
	}
	for _, i := range c.sides[model.Target].Located() {
		if field := &source.value.Items[i]; field.Kind == model.Invalid {
			return c.Check.Model.Entity().Fields[i].Name + ", which locates the target's row: " + string(field.B)
		}
	}
	return ""
}

// placed reports whether a target row is where the source's entity belongs. It is if
// it was located by its own values, and those equal the source's within their precision.
func (c *Checker) placed(source, target *row) bool {
	s := c.sides[model.Target]
	if !c.locates() || s.Belongs(source.value.Items, target.address) {
		return true
	}
	return target.value.Kind == model.Object && s.Belongs(target.value.Items, target.address) &&
		!slices.ContainsFunc(s.Located(), func(i int) bool { return !c.Comparer.FieldEqual(i, &source.value, &target.value) })
}

// extras returns a finding for each place in which the target has a row too many.
func (c *Checker) extras(rows []row, whole bool) (findings []store.Finding) {
	for i := range rows {
		f := store.Finding{Place: c.place(&rows[i])}
		f.Kind, f.Stamps[model.Target] = compare.Extra, c.Comparer.Stamp(&rows[i].value)
		if !whole {
			f.Path = model.Storable([]byte(c.sides[model.Target].Place(rows[i].address)), 1000)
		}
		if len(findings) < compare.MaxPaths && !slices.ContainsFunc(findings, func(g store.Finding) bool { return g.Path == f.Path }) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (c *Checker) place(r *row) []byte {
	if !c.locates() {
		return nil
	}
	return model.Encode(nil, r.address...)
}
