package readers

import (
	"context"
	"strings"
	"time"

	"crosscheck/model"
)

// Writable is a Store that may be able to take repairs.
type Writable interface {
	// OpenWriter prepares to set some columns of a shape's root, which has no children.
	// It needs only SELECT, and writes nothing. What the store cannot write safely is
	// refused with a *ShapeError for each problem.
	OpenWriter(ctx context.Context, shape *Shape, columns []int) (Writer, error)
}

// Writer changes rows so that no later write of an application is lost. It is safe for
// concurrent use.
//
// The rows from its Get have one more item than columns: the version that a write
// builds on, from the same read as the values.
type Writer interface {
	Reader
	// Refuses says why a write cannot be made, or returns "". It does no I/O.
	Refuses(w *Write) string
	// Write tries each write that is neither Done nor has a Failure, and sets one of
	// them. An error is about the store, and the call may then be repeated.
	Write(ctx context.Context, writes []*Write) (Stats, error)
}

// Action is what a write does to a row.
type Action string

// The actions.
const (
	Insert Action = "insert"
	Update Action = "update"
	Delete Action = "delete"
)

// Write is a change to one row.
type Write struct {
	Action Action
	// Old is the row from the Writer's Get. For an Insert it is nil, or the misplaced
	// row that the new one is to replace.
	Old []model.Value
	// New is the row as it should be, of which Columns are written. A Delete has neither.
	New     []model.Value
	Columns []int
	// Early is for a store that orders writes by time. It stamps what has no time of its
	// own to follow, and lies before every write that the source had yet to show.
	Early time.Time
	// TTL is the life of what is new, or zero if the check does not say.
	TTL time.Duration
	// AsOf, unless zero, is the time up to which the source shows writes. A store that
	// knows when a value was written refuses to replace a later one.
	AsOf time.Time
	// Uncopied, for the Delete of a misplaced row, names the columns that its copy does
	// not get. The delete is refused unless they are known to be empty.
	Uncopied []string

	// Done is set when the store has taken the write. Failure says why it did not, or
	// may not have, and holds no value.
	Done    bool
	Failure string
}

// Pending reports whether the write is still to be tried.
func (w *Write) Pending() bool { return !w.Done && w.Failure == "" }

// WhyUncopied is the refusal of a Delete because of some of its Uncopied columns.
func WhyUncopied(columns ...string) string {
	return "the misplaced row stays, since the check does not read, and so cannot copy, its " + strings.Join(columns, ", ")
}

// Row returns a row that holds the write's address.
func (w *Write) Row() []model.Value {
	if w.Action == Insert {
		return w.New
	}
	return w.Old
}

// Version returns the last item of Old, or null.
func (w *Write) Version() model.Value {
	if len(w.Old) == 0 {
		return model.Value{}
	}
	return w.Old[len(w.Old)-1]
}
