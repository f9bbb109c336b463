package customers_test

import (
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
)

// This file is a naive checker for the example alone. It holds the generator to its word.

// record is a row or a list element: two texts and a time. Null is nil.
type record [3]any

// stored is a customer as one side holds it: its records, by list name or "" for the parent.
type stored map[string][]record

var fieldNames = map[string][3]string{
	"":       {"first_name", "last_name", "updated"},
	"phones": {"phones.kind", "phones.number", "phones.updated"},
	"emails": {"emails.kind", "emails.address", "emails.updated"},
}

// differences reads both servers in full, and returns what differs, in key order.
func differences(t *testing.T, stores *customers.Stores) []customers.Finding {
	t.Helper()
	source, documents := readSource(t, stores.MySQL), readDocuments(t, stores)
	ids := slices.AppendSeq(slices.Collect(maps.Keys(source)), maps.Keys(documents))
	slices.Sort(ids)
	var findings []customers.Finding
	for _, id := range slices.Compact(ids) {
		kind, fields := judge(source[id], documents[id])
		for _, field := range fields {
			findings = append(findings, customers.Finding{Key: id, Kind: kind, Field: field})
		}
	}
	return findings
}

func judge(source stored, document string) (kind string, fields []string) {
	var object map[string]any
	switch {
	case source == nil:
		return customers.Extra, []string{""}
	case document == "":
		return customers.Missing, []string{""}
	case json.Unmarshal([]byte(document), &object) != nil:
		return customers.Invalid, []string{""}
	}
	parent := recordOf(object, "firstName", "lastName")
	if parent[2] == unparsable {
		return customers.Invalid, []string{"updated"}
	}
	return customers.Different, slices.Concat(
		changedFields("", source[""][0], parent),
		changedElements("phones", source["phones"], recordsOf(object["phones"], "phoneType", "phoneNumber")),
		changedElements("emails", source["emails"], recordsOf(object["emails"], "emailType", "emailAddress")))
}

func changedFields(list string, a, b record) (fields []string) {
	for i, name := range fieldNames[list] {
		if a[i] != b[i] {
			fields = append(fields, name)
		}
	}
	return fields
}

func changedElements(list string, source, target []record) (fields []string) {
	for _, a := range source {
		if i := slices.IndexFunc(target, func(b record) bool { return a[0] == b[0] }); i >= 0 {
			fields = append(fields, changedFields(list, a, target[i])...)
			target = slices.Delete(target, i, i+1)
		} else {
			fields = append(fields, list)
		}
	}
	return append(fields, slices.Repeat([]string{list}, len(target))...)
}

func recordsOf(list any, first, second string) (records []record) {
	elements, _ := list.([]any)
	for _, element := range elements {
		records = append(records, recordOf(element.(map[string]any), first, second))
	}
	return records
}

func recordOf(object map[string]any, first, second string) record {
	return record{object[first], object[second], instant(object["lastUpdated"])}
}

const unparsable = "unparsable"

func instant(value any) any {
	if value == nil {
		return nil
	}
	for _, layout := range []string{time.DateTime, time.RFC3339} {
		if parsed, err := time.Parse(layout, value.(string)); err == nil {
			return parsed.Unix()
		}
	}
	return unparsable
}

func readSource(t *testing.T, db *sql.DB) map[string]stored {
	t.Helper()
	rows, err := db.Query(`SELECT '', c.* FROM customer_info c
		UNION ALL SELECT 'phones', p.* FROM phone_info p UNION ALL SELECT 'emails', e.* FROM email_info e`)
	require.NoError(t, err)
	defer rows.Close()
	source := map[string]stored{}
	for rows.Next() {
		var list, id string
		var first, second, updated *string
		require.NoError(t, rows.Scan(&list, &id, &first, &second, &updated))
		if source[id] == nil {
			source[id] = stored{}
		}
		source[id][list] = append(source[id][list], record{orNil(first), orNil(second), instant(orNil(updated))})
	}
	require.NoError(t, rows.Err())
	return source
}

func orNil(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}

func readDocuments(t *testing.T, stores *customers.Stores) map[string]string {
	t.Helper()
	documents := map[string]string{}
	rows := stores.Cassandra.Query("SELECT customer_id, customer_json FROM customer_json").Iter()
	for id, text := "", ""; rows.Scan(&id, &text); {
		documents[id] = text
	}
	require.NoError(t, rows.Close())
	return documents
}
