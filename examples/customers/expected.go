package customers

import "time"

// The kinds of finding.
const (
	Different = "different"
	Missing   = "missing"
	Extra     = "extra"
	Invalid   = "invalid"
)

// Finding is a discrepancy that a checker must report. Field is empty for a whole customer.
type Finding struct {
	Key   string `json:"key"`
	Kind  string `json:"kind"`
	Field string `json:"field"`
}

// Counts are a run's outcomes, with the JSON names that crosscheck prints.
// Absent, InFlight and Unread are always expected to be 0.
type Counts struct {
	Selected  int `json:"selected"`
	Match     int `json:"match"`
	Absent    int `json:"absent"`
	Different int `json:"different"`
	Missing   int `json:"missing"`
	Extra     int `json:"extra"`
	Invalid   int `json:"invalid"`
	InFlight  int `json:"in_flight"`
	Unread    int `json:"unread"`
}

// Expected returns the right answer for the window from (inclusive) to (exclusive), with the
// findings in key order. A nil bound is open. With two it is a sweep, which alone finds extras.
func (d Dataset) Expected(from, to *time.Time) (Counts, []Finding) {
	var findings []Finding
	counts := d.tally(from, to, func(f Finding) { findings = append(findings, f) })
	return counts, findings
}

// ExpectedCounts is Expected without the findings, in constant memory.
func (d Dataset) ExpectedCounts(from, to *time.Time) Counts {
	return d.tally(from, to, func(Finding) {})
}

func (d Dataset) tally(from, to *time.Time, found func(Finding)) Counts {
	var c Counts
	outcomes := map[string]*int{"": &c.Match, Different: &c.Different, Missing: &c.Missing, Extra: &c.Extra, Invalid: &c.Invalid}
	sweep := from == nil && to == nil
	for i := range d.Count {
		e := d.entity(i)
		if sweep || (e.inSource() && e.source.changedIn(from, to)) {
			c.Selected++
			*outcomes[e.finding.Kind]++
			if e.fault != NoFault {
				found(e.finding)
			}
		}
	}
	return c
}
