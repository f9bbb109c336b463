package mapping

import (
	"strings"
	"testing"

	"crosscheck/model"
)

const benchDocument = `{"id":"A000000123","name":"Ada","changed":"2026-01-02 03:04:05","parts":[` +
	`{"kind":"home","number":"+1 555 0100 123","changed":"2026-01-02 03:04:05"},` +
	`{"kind":"work","number":"+1 555 0100 124","changed":"2026-01-02 03:04:05"},` +
	`{"sequence":17,"note":"the third of its kind","ok":true,"tags":["t1","u2"]}]}`

func BenchmarkParse(b *testing.B) {
	var w Walker
	text := []byte(benchDocument)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		w.Reset()
		if w.json.parse(&w.arena, text).Kind != model.Map {
			b.Fatal("not parsed")
		}
	}
}

func BenchmarkCanonical(b *testing.B) {
	var w Walker
	document := model.Value{Kind: model.JSON, B: []byte("[" + strings.Repeat(benchDocument+",", 100) + "0]")}
	b.SetBytes(int64(len(document.B)))
	for b.Loop() {
		w.Reset()
		if w.canonical(&document).Kind != model.JSON {
			b.Fatal("not spelled")
		}
	}
}
