// Package films is an example: films from a JSON API, with genres and cast looked up
// by id, checked against a Postgres table and exported.
package films

import (
	"context"
	_ "embed" // For Config.
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosscheck/examples/internal/pgdata"
)

// Config is the example's crosscheck.yaml. Its check is film.
//
//go:embed crosscheck.yaml
var Config string

// Token is what the API takes as a bearer token.
const Token = "example"

const (
	pageSize = 100
	// Of every so many films, the table lacks one and has another under an old title.
	driftEvery = 50
)

var (
	genres = strings.Fields("Action Comedy Crime Documentary Drama Fantasy Horror Musical Romance Thriller Western")
	words  = strings.Fields("Amber Night River Glass Winter Signal Harbour Echo Paper Summit Lantern Orchard Quiet")
)

// Dataset is the same for the same values. Its films have the ids 1 to Films.
type Dataset struct {
	Films int
	Seed  uint64
}

// Film is a mapped entity, but for its budget, which is masked.
type Film struct {
	ID       int      `json:"id"`
	Title    string   `json:"title"`
	Released string   `json:"released"`
	Genres   []string `json:"genres"`
	Cast     []Credit `json:"cast"`

	budget   int
	genreIDs []int
}

// Credit is one of a film's cast.
type Credit struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

// Film returns a film as the API has it.
func (d Dataset) Film(id int) Film {
	r := int(pgdata.Random(d.Seed, id) >> 33)
	word := func(n int) string { return words[(r>>n)%len(words)] }
	f := Film{ID: id, Title: word(0) + " " + word(4), budget: 7_000_000_000 + r%1_000_000}
	f.Released = time.Date(1960, 1, r%23_000, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	for n := range 1 + r%3 {
		genre := (r>>8 + 3*n) % len(genres)
		f.genreIDs, f.Genres = append(f.genreIDs, genre), append(f.Genres, genres[genre])
	}
	for n := range 2 + r%5 {
		f.Cast = append(f.Cast, Credit{Name: word(n+8) + " " + word(n+14), Role: "Role " + strconv.Itoa(n+1)})
	}
	return f
}

// Missing counts the films that the table lacks.
func (d Dataset) Missing() int { return d.Films / driftEvery }

// Different counts the films under an old title.
func (d Dataset) Different() int { return (d.Films + driftEvery - 1) / driftEvery }

// API serves /films?page=N, /films/ID/credits and /genres/ID.
func (d Dataset) API() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(n int) map[string]any) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			n, err := strconv.Atoi(r.PathValue("id") + r.FormValue("page"))
			switch {
			case r.Header.Get("Authorization") != "Bearer "+Token:
				w.WriteHeader(http.StatusUnauthorized)
			case err != nil || n < 0 || n > max(d.Films, len(genres)):
				http.NotFound(w, r)
			default:
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(answer(n)) // The client has gone.
			}
		})
	}
	route("/films", d.page)
	route("/films/{id}/credits", func(id int) map[string]any { return map[string]any{"id": id, "cast": d.Film(id).Cast} })
	route("/genres/{id}", func(id int) map[string]any { return map[string]any{"id": id, "name": genres[id%len(genres)]} })
	return mux
}

func (d Dataset) page(page int) map[string]any {
	results := []any{}
	for id := max(1, (page-1)*pageSize+1); id <= min(page*pageSize, d.Films); id++ {
		f := d.Film(id)
		results = append(results, map[string]any{"id": id, "title": f.Title, "release_date": f.Released, "budget": f.budget, "genre_ids": f.genreIDs})
	}
	return map[string]any{"page": page, "total_results": d.Films, "results": results}
}

func (d Dataset) rows(drifted bool) pgdata.Rows {
	return func(yield func([]byte) bool) {
		for id := 1; id <= d.Films; id++ {
			f := d.Film(id)
			if drifted && id%driftEvery == 0 {
				continue
			} else if drifted && id%driftEvery == 1 {
				f.Title += " (working title)"
			}
			credits := make([]string, len(f.Cast))
			for i, c := range f.Cast { // As Postgres spells jsonb.
				credits[i] = fmt.Sprintf(`{"name": %q, "role": %q}`, c.Name, c.Role)
			}
			if !yield(fmt.Appendf(nil, "%d\t%s\t%s\t%d\t{%s}\t[%s]", id, f.Title, f.Released, f.budget, strings.Join(f.Genres, ","), strings.Join(credits, ", "))) {
				return
			}
		}
	}
}

// Load creates and fills the table film.
func (d Dataset) Load(ctx context.Context, url string) error {
	const create = "CREATE TABLE film (id integer PRIMARY KEY, title text, released date, budget bigint, genres text[], credits jsonb)"
	return pgdata.Fill(ctx, url, create, "film", d.rows(true), "ANALYZE film")
}

// Verify returns an error unless the table holds just what the API has.
func (d Dataset) Verify(ctx context.Context, url string) error {
	return pgdata.Verify(ctx, url, "SELECT * FROM film", d.rows(false))
}
