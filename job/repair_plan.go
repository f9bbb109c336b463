package job

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// The actions of the audit trail. A replace is an update that drops an unreadable document.
const (
	actionInsert  = string(readers.Insert)
	actionUpdate  = string(readers.Update)
	actionDelete  = string(readers.Delete)
	actionReplace = "replace"
)

const (
	whyChanging = "it keeps changing"
	// maxAudited bounds an entity's text in the audit trail.
	maxAudited = 4000
)

// patient is an entity whose difference has lasted, with what is to be done about it.
type patient struct {
	*reading
	suspect *suspect
	ruling
	known []store.Known

	// held names the top-level fields that are changing, and so are not written.
	held  []string
	steps []*step
	// left is what still differs, as of checkedAt. mended is set if that is the repair's doing.
	left      []store.Finding
	checkedAt time.Time
	mended    bool
}

// step is one write, or one that was refused.
type step struct {
	readers.Write
	store.Fix
	// last is set for the delete of a misplaced row, which waits until the right one is in place.
	last bool
	// audited is the write's line in the audit trail, once it has one.
	audited *store.Fix
}

func (s *step) refuse(why string) {
	if s.Outcome == "" && why != "" {
		s.Outcome, s.Detail, s.Changes = store.FixRefused, why, nil
	}
}

// prescribe decides a patient's steps. It does no I/O.
func (w *work) prescribe(p *patient, walker *mapping.Walker) {
	var differences []store.Finding
	for _, f := range p.open {
		if f.Kind != compare.Extra {
			differences = append(differences, f)
		}
	}
	if len(differences) > 0 {
		w.admit(p, w.patch(p, differences, walker))
	}
	for _, f := range p.open {
		if f.Kind == compare.Extra {
			w.remove(p, f)
		}
	}
}

func (w *work) admit(p *patient, s *step) {
	s.Key, s.Early = p.key, p.early(time.UnixMicro(w.firstRead))
	if copied := w.plan.Repair.Copied; !copied.IsZero() {
		// A write of up to the settle time before may not have reached the source by then.
		if s.AsOf = copied.Add(-w.plan.Settle); s.AsOf.Before(s.Early) {
			s.Early = s.AsOf
		}
	}
	if s.Outcome == "" {
		s.refuse(w.plan.Repair.writer.Refuses(&s.Write))
	}
	p.steps = append(p.steps, s)
}

// early returns the earliest time at which the entity is known to have differed as it
// does now. Whatever deleted its data came before that, and any write that the source
// has yet to show comes after.
func (p *patient) early(firstRead time.Time) (seen time.Time) {
	for _, f := range p.open {
		k := p.knownAs(f)
		if k == nil || k.ReadAt.After(firstRead) {
			return firstRead
		}
		if k.ReadAt.After(seen) {
			seen = k.ReadAt
		}
	}
	return seen
}

func (p *patient) knownAs(f store.Finding) *store.Known {
	if i := slices.IndexFunc(p.known, func(k store.Known) bool { return k.Path == f.Path && k.Kind == f.Kind }); i >= 0 {
		return &p.known[i]
	}
	return nil
}

// steady reports whether the target held one value at a path through all of the settling.
// If not, its last may be newer than what was read from the source.
func (p *patient) steady(f store.Finding) bool {
	if f.Path == compare.MorePath {
		return p.suspect.Reads <= 2
	}
	return !p.suspect.track(f.Path).Moved[model.Target]
}

// rowsAt returns the target's rows at a finding's place.
func (w *work) rowsAt(p *patient, f store.Finding) []row {
	rows := presentRows(p.rows[model.Target])
	if f.Place == nil {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !bytes.Equal(w.place(&r), f.Place) })
}

// patch returns the insert or the update that closes the differences.
func (w *work) patch(p *patient, differences []store.Finding, walker *mapping.Walker) *step {
	r, first := w.plan.Repair, differences[0]
	s := &step{Write: readers.Write{Action: readers.Update}}
	sources, targets := presentRows(p.rows[model.Source]), w.rowsAt(p, first)
	insert := first.Kind == compare.Missing
	if insert {
		s.Write.Action = readers.Insert
	}
	s.Fix.Action = string(s.Write.Action)
	writable := w.withhold(p, differences)
	switch _, _, stray := p.key.Stray(); {
	case stray || len(sources) != 1 || !insert && len(targets) != 1 || sources[0].value.Kind == model.Invalid:
		s.refuse(first.Detail)
		return s
	case len(writable) == 0:
		s.refuse(whyChanging)
		return s
	case insert && len(targets) < len(p.rows[model.Target]):
		s.refuse("the target has a row with this key that its where or scope leaves out")
		return s
	case len(targets) == 1 && (!insert || targets[0].value.Kind == model.Object):
		s.Old = targets[0].raw.Items
	}
	source := &sources[0].value
	patch, err := r.patcher.Patch(walker, s.Old, source, insert, p.held)
	if err != nil {
		s.refuse(err.Error())
		return s
	}
	s.New, s.Columns, s.TTL, s.Changes = patch.Row, patch.Columns, w.lifeLeft(source), r.changes(writable, source, nil)
	if patch.Lossy && !insert {
		s.Fix.Action = actionReplace
		reported := slices.ContainsFunc(writable, func(f store.Finding) bool { return f.Kind == compare.Invalid && p.knownAs(f) != nil })
		s.refuse(r.mayDestroy("replacing an unreadable document, and whatever it holds,", reported))
	}
	if slices.ContainsFunc(writable, p.clearsUncounted) {
		s.refuse("this was only found now; clearing a value or removing an element is left to the next repair")
	}
	return s
}

// clears reports whether a finding's repair empties a field or removes an element.
func clears(f store.Finding) bool {
	return f.Kind == compare.Different && f.Values[model.Source] == nil && f.Values[model.Target] != nil
}

// clearsUncounted reports whether a finding clears something in an entity that the cap
// did not count, as when the source has emptied since the last check.
func (p *patient) clearsUncounted(f store.Finding) bool {
	return clears(f) && !slices.ContainsFunc(p.known, func(k store.Known) bool { return k.Clears })
}

// withhold sets aside the fields with a path that is changing, and returns the other differences.
func (w *work) withhold(p *patient, differences []store.Finding) []store.Finding {
	changing := slices.Clip(p.inFlight)
	for _, f := range differences {
		if !p.steady(f) {
			changing = append(changing, f.Path)
		}
	}
	if len(changing) == 0 {
		return differences
	}
	if slices.Contains(changing, "") || slices.Contains(changing, compare.MorePath) {
		return nil
	}
	for _, field := range w.Check.Model.Fields {
		if slices.ContainsFunc(changing, func(path string) bool { return inField(path, field.Name) }) {
			p.held = append(p.held, field.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(differences), func(f store.Finding) bool {
		return slices.ContainsFunc(p.held, func(name string) bool { return inField(f.Path, name) })
	})
}

// inField reports whether a path is a top-level field's, or lies below it.
func inField(path, field string) bool {
	rest, ok := strings.CutPrefix(path, field)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".[#"))
}

// remove adds the deletes of an extra finding's rows.
func (w *work) remove(p *patient, f store.Finding) {
	r := w.plan.Repair
	for _, target := range w.rowsAt(p, f) {
		s := &step{Write: readers.Write{Action: readers.Delete, Old: target.raw.Items}, last: len(presentRows(p.rows[model.Source])) > 0}
		s.Fix.Action, s.Changes = actionDelete, r.changes([]store.Finding{f}, nil, &target.value)
		s.refuse(r.mayDestroy("deleting a row", p.knownAs(f) != nil))
		if !p.steady(f) {
			s.refuse(whyChanging)
		}
		if s.last && len(p.steps) > 0 && !p.steps[0].last && p.steps[0].Outcome == store.FixRefused {
			s.refuse(whyMisplacedStays)
		}
		if s.last {
			s.Uncopied = unreadColumns(w.sides[model.Target].Shape.Root)
		}
		w.admit(p, s)
	}
}

// unreadColumns names what a row holds besides the columns that are read. A static
// column is not the row's own, and outlives it.
func unreadColumns(t *readers.Table) (names []string) {
	for _, stored := range t.Schema.Columns {
		if !stored.Type.Static && !slices.ContainsFunc(t.Columns, func(c *readers.Column) bool { return c.Name == stored.Name }) {
			names = append(names, stored.Name)
		}
	}
	return names
}

const whyMisplacedStays = "a misplaced row stays until the right one is in place"

// mayDestroy says why data may not be destroyed, or returns "".
func (r *repairer) mayDestroy(what string, reported bool) string {
	switch {
	case !r.Delete:
		return what + " needs --delete"
	case !reported:
		return "this was only found now; " + what + " is left to the next repair"
	default:
		return ""
	}
}

// lifeLeft returns how long the target should keep an entity, or zero if the check does not say.
func (w *work) lifeLeft(source *model.Value) time.Duration {
	ttl := w.Check.Target.TTL
	if ttl == nil || source.Items[w.since].Kind == model.Null {
		return 0
	}
	return max(time.Second, source.Items[w.since].UTC().Add(ttl.After).Sub(w.now()))
}

// changes spells findings for the audit trail. A whole row is shown as its entity.
func (r *repairer) changes(findings []store.Finding, source, target *model.Value) []byte {
	text := append(make([]byte, 0, 160), '[')
	for i, f := range findings {
		if i > 0 {
			text = append(text, ',')
		}
		if f.Field == "" && f.Path != compare.MorePath {
			f.Values = [2]*string{r.show(source), r.show(target)}
		}
		text = appendString(append(text, `{"path":`...), &f.Path)
		text = appendString(append(text, `,"old":`...), f.Values[model.Target])
		text = append(appendString(append(text, `,"new":`...), f.Values[model.Source]), '}')
	}
	return append(text, ']')
}

func (r *repairer) show(entity *model.Value) *string {
	if entity == nil || entity.Kind != model.Object {
		return nil
	}
	return new(model.Storable(entity.AppendJSON(nil, r.entity), maxAudited))
}

func appendString(dst []byte, text *string) []byte {
	if text == nil {
		return append(dst, "null"...)
	}
	dst, _ = jsontext.AppendQuote(dst, *text) // Findings hold valid UTF-8.
	return dst
}
