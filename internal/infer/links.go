package infer

import (
	"slices"
	"strings"

	"crosscheck/readers"
)

// link is a foreign key of the table from, declared or not.
type link struct {
	from, to            *readers.Schema
	columns, references []string
}

// findLinks returns the declared foreign keys, and those that the names of columns imply.
func findLinks(schemas []*readers.Schema) (links []link) {
	for _, from := range schemas {
		var declared []string
		for _, key := range from.ForeignKeys {
			if i := slices.IndexFunc(schemas, func(s *readers.Schema) bool { return s.Name == key.Table }); i >= 0 {
				links, declared = append(links, link{from, schemas[i], key.Columns, key.References}), append(declared, key.Columns...)
			}
		}
		for _, to := range schemas {
			if columns := implied(from, to); len(without(columns, declared)) > 0 {
				links = append(links, link{from, to, columns, to.PrimaryKey})
			}
		}
	}
	return links
}

// implied returns the columns that are named for another table's primary key: as it is, or as customer_id for customers.id.
func implied(from, to *readers.Schema) (columns []string) {
	for _, name := range to.PrimaryKey {
		key, owner := to.Column(name), subject(to.Name)
		i := slices.IndexFunc(from.Columns, func(c readers.Column) bool {
			if c.Type.Kind != key.Type.Kind {
				return false
			}
			own, theirs := words(c.Name), words(name)
			if strings.EqualFold(c.Name, name) && (len(theirs) > 1 || !slices.Contains([]string{"id", "uuid", "code", "name", "key"}, strings.ToLower(name))) {
				return true
			}
			return len(own) > len(theirs) && slices.Equal(own[len(own)-len(theirs):], theirs) &&
				tablesAlike(own[:len(own)-len(theirs)], owner, nil) >= strongName
		})
		if i < 0 || from == to {
			return nil
		}
		columns = append(columns, from.Columns[i].Name)
	}
	return columns
}

// role names what a link leads to: billing_address_id leads to a billing address.
func (l link) role() string {
	if parts := strings.Split(snake(l.columns[0]), "_"); len(l.columns) == 1 && len(parts) > 1 && !l.from.Unique(l.columns...) {
		if slices.Contains([]string{"id", "code", "key", "uuid"}, parts[len(parts)-1]) {
			parts = parts[:len(parts)-1]
		}
		return strings.Join(parts, "_")
	}
	return strings.Join(subject(l.to.Name), "_")
}
