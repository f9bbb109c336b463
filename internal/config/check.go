package config

import (
	"regexp"
	"time"
)

const (
	defaultSettle  = 10 * time.Second
	defaultOverlap = 5 * time.Minute
)

var (
	checkKeys = []string{"model", "source", "target", "schedule", "sweep_schedule", "timezone", "settle", "lag", "overlap", "extras"}
	// A name goes into URLs and command lines, so it cannot start with a dot or a hyphen.
	checkName = regexp.MustCompile(`^\w[\w.-]{0,62}$`)
)

// checkOf reads a check. drivers has every declared connection, with "" where its driver is unknown.
func (l *loader) checkOf(n *node, drivers map[string]string) *Check {
	c := &Check{At: n.keyAt, Name: n.name}
	if !checkName.MatchString(c.Name) {
		l.fail(n.keyAt, "the check name %q must be 1 to 63 letters, digits, _, - and ., and not start with - or .", c.Name)
	}
	if !n.given() {
		l.fail(n.keyAt, "%s needs a model, a source and a target", n.name)
	}
	if !l.section(n, checkKeys) {
		return c
	}
	c.Model = l.model(l.require(n, "model"))
	sourceSound := l.sound(func() { c.Source = l.side(l.require(n, "source"), &c.Model, drivers) })
	c.Target = l.side(l.require(n, "target"), &c.Model, drivers)

	c.Extras = l.flag(n.get("extras"), true)
	c.Settle = l.duration(n.get("settle"), defaultSettle)
	c.Lag = l.duration(n.get("lag"), 0)
	c.Overlap = l.duration(n.get("overlap"), defaultOverlap)
	_, zone := l.zone(n.get("timezone"))
	c.Schedule = l.schedule(n.get("schedule"), zone)
	c.SweepSchedule = l.schedule(n.get("sweep_schedule"), zone)
	if c.Schedule != nil && sourceSound && c.Source.Table != "" && !c.Source.HasChanged() {
		l.fail(n.get("schedule").keyAt, "schedule checks what changed, so the source needs `changed`; sweep_schedule checks everything")
	}
	return c
}

func (l *loader) schedule(n *node, zone *time.Location) *Schedule {
	spec, ok := l.optional(n)
	if !ok {
		return nil
	}
	s, err := ParseSchedule(spec, zone)
	l.check(n, err)
	return s
}
