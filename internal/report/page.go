package report

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"
)

// Discrepancy is a row of the discrepancy table.
type Discrepancy struct {
	ID          int64      `json:"id"`
	Check       string     `json:"check_name"`
	Key         string     `json:"entity_key"`
	Kind        string     `json:"kind"`
	Field       string     `json:"field"`
	Path        string     `json:"path"`
	SourceValue *string    `json:"source_value"`
	TargetValue *string    `json:"target_value"`
	Detail      string     `json:"detail"`
	FirstSeenAt time.Time  `json:"first_seen_at"`
	LastSeenAt  time.Time  `json:"last_seen_at"`
	ResolvedAt  *time.Time `json:"resolved_at"`
	Resolution  *string    `json:"resolution"`
	FirstRunID  int64      `json:"first_run_id"`
	LastRunID   int64      `json:"last_run_id"`
}

const selectDiscrepancies = `
	SELECT id, check_name, entity_key, kind, field, path, source_value, target_value, detail,
	       first_seen_at, last_seen_at, resolved_at, resolution, first_run_id, last_run_id FROM discrepancy WHERE `

func (d *Discrepancy) fields() []any {
	return []any{&d.ID, &d.Check, &d.Key, &d.Kind, &d.Field, &d.Path, &d.SourceValue, &d.TargetValue, &d.Detail,
		&d.FirstSeenAt, &d.LastSeenAt, &d.ResolvedAt, &d.Resolution, &d.FirstRunID, &d.LastRunID}
}

// Page is some discrepancies, and the way to the rest.
type Page struct {
	Discrepancies []Discrepancy `json:"discrepancies"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// position is a row's place in each of the orders that pages have.
type position struct {
	ID     int64     `json:"i"`
	SeenAt time.Time `json:"t"`
	Key    string    `json:"k,omitempty"`
}

// Discrepancies returns the page after a cursor, or the first for "". Pages list the
// oldest first, or go by key if the filter has a key prefix. A limit of 0 is DefaultLimit.
func (r *Reports) Discrepancies(ctx context.Context, f Filter, cursor string, limit int) (Page, error) {
	if err := f.Validate(); err != nil {
		return Page{}, err
	}
	limit, err := pageSize(limit)
	if err != nil {
		return Page{}, err
	}
	after, err := parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	read := r.byAge
	if f.KeyPrefix != "" || f.Key != "" {
		read = r.byKey
	} else if f.Run != 0 {
		read = r.byRun
	}
	rows, err := read(ctx, f, after, limit+1)
	if err != nil || len(rows) <= limit {
		return Page{Discrepancies: rows}, err
	}
	last := rows[limit-1]
	next, err := json.Marshal(position{ID: last.ID, SeenAt: last.FirstSeenAt, Key: last.Key})
	return Page{Discrepancies: rows[:limit], NextCursor: base64.RawURLEncoding.EncodeToString(next)}, err
}

func parseCursor(cursor string) (after position, err error) {
	if cursor == "" {
		return after, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, &after) != nil || after.ID < 1 {
		return after, invalid("the cursor is not one that a page gave")
	}
	return after, nil
}

// Recorded reports whether any discrepancy, open or resolved, passes the filter.
func (r *Reports) Recorded(ctx context.Context, f Filter) (bool, error) {
	f.State = All
	page, err := r.Discrepancies(ctx, f, "", 1)
	return len(page.Discrepancies) > 0, err
}
