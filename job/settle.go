package job

import (
	"math/rand/v2"
	"slices"
	"time"

	"crosscheck/internal/store"
	"crosscheck/model"
)

// hotReads is how many more times an entity is read if it moved while it settled.
const hotReads = 24

// suspect is an id to read by key, with what its earlier reads showed.
//
// Settling assumes that a write reaches the other store within the settle time,
// whichever store gets it first.
//
// If an entity differs, and a settle time later neither side's stored record nor
// write time has moved, then no write was on its way: the difference is real.
//
// If something moved, two reads prove nothing, since a value that toggles can look
// the same twice. The entity is then read many more times, at uneven moments over
// another settle time, and each path is judged alone. One read at which a path does
// not differ clears it. A path that always differed is real if either side's value
// never changed: that side has had a settle time to take in what the other held,
// or the other to take in its value. If both kept changing, lag explains it, and it
// is in flight.
type suspect struct {
	Key    model.Key `json:"k"`
	Places [][]byte  `json:"p,omitempty"`

	Reads int     `json:"r,omitempty"`
	Stamp uint64  `json:"s,omitempty"`
	Paths []track `json:"t,omitempty"` // Those that may still turn out to last.
}

// track follows one differing path across reads.
type track struct {
	Path   string    `json:"p"`
	Stamps [2]uint64 `json:"s"`
	Moved  [2]bool   `json:"m"`
}

// ruling is how an id ends. open and inFlight are as in store.Verdict.
type ruling struct {
	outcome  Outcome
	open     []store.Finding
	inFlight []string
}

// observe takes in one more read. It returns false while the id needs another.
func (s *suspect) observe(o observation) (_ ruling, settled bool) {
	if len(o.findings) == 0 {
		return ruling{outcome: o.outcome}, true
	}
	s.Reads++
	still := s.Reads == 2 && o.stamp == s.Stamp
	s.Stamp = o.stamp
	if s.follow(o.findings); !still && s.Reads < 2+hotReads {
		return ruling{}, false
	}
	r := ruling{outcome: InFlight}
	for _, f := range o.findings {
		if t := s.track(f.Path); t != nil && t.Moved != [2]bool{true, true} {
			r.open = append(r.open, f)
		} else {
			r.inFlight = append(r.inFlight, f.Path)
		}
	}
	if len(r.open) > 0 {
		r.outcome = outcomeOf(r.open)
	}
	return r, true
}

// follow updates the tracks. A path that first differs after the second read
// cannot last a settle time before the last, and gets none.
func (s *suspect) follow(findings []store.Finding) {
	s.Paths = slices.DeleteFunc(s.Paths, func(t track) bool {
		return !slices.ContainsFunc(findings, func(f store.Finding) bool { return f.Path == t.Path })
	})
	for _, f := range findings {
		if t := s.track(f.Path); t != nil {
			for side := range t.Moved {
				t.Moved[side] = t.Moved[side] || t.Stamps[side] != f.Stamps[side]
			}
		} else if s.Reads <= 2 {
			s.Paths = append(s.Paths, track{Path: f.Path, Stamps: f.Stamps})
		}
		s.addPlace(f.Place)
	}
}

func (s *suspect) addPlace(place []byte) {
	if place != nil && !slices.ContainsFunc(s.Places, func(p []byte) bool { return string(p) == string(place) }) {
		s.Places = append(s.Places, place)
	}
}

func (s *suspect) track(path string) *track {
	for i := range s.Paths {
		if s.Paths[i].Path == path {
			return &s.Paths[i]
		}
	}
	return nil
}

// nextRead returns the wait before a suspect that has had so many reads gets another.
func nextRead(reads int, settle time.Duration) time.Duration {
	if reads == 1 || settle == 0 {
		return settle
	}
	gap := settle/hotReads + 1
	return gap + rand.N(gap/2+1)
}
