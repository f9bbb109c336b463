package setup_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"crosscheck/internal/checktest"
)

func TestInitFollowsLookupsAndManyToMany(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE lib_countries (id INT PRIMARY KEY, name VARCHAR(50));
		CREATE TABLE lib_publishers (id INT PRIMARY KEY, name VARCHAR(50), country_id INT);
		CREATE TABLE lib_books (id INT PRIMARY KEY, title TEXT, publisher_id INT, price DECIMAL(8, 2), cover VARBINARY(20),
			published DATETIME, shelf INT, update_time BIGINT, deleted_at DATETIME, FOREIGN KEY (publisher_id) REFERENCES lib_publishers (id));
		CREATE TABLE lib_authors (id INT PRIMARY KEY, pen_name VARCHAR(50), contact VARCHAR(50));
		CREATE TABLE lib_book_authors (id INT AUTO_INCREMENT PRIMARY KEY, book_id INT, author_id INT, UNIQUE (book_id, author_id));
		CREATE TABLE lib_tags (id INT PRIMARY KEY, name VARCHAR(50));
		CREATE TABLE lib_book_tags (book_id INT, tag_id INT, PRIMARY KEY (book_id, tag_id));
		INSERT INTO lib_books (id, deleted_at) VALUES (99, '2026-01-01')`)
	fill(rig.MySQL, `
		INSERT INTO lib_countries VALUES (2#, 'Land #'); INSERT INTO lib_publishers VALUES (1#, 'House #', 2#);
		INSERT INTO lib_books VALUES (#, 'Title #', 1#, #.25, 'cover', '2026-01-01 00:00:##', 7, 17672256##, NULL);
		INSERT INTO lib_authors VALUES (3##, 'Ann #', 'ann#@example.com'), (4##, 'Bo #', NULL);
		INSERT INTO lib_book_authors (book_id, author_id) VALUES (#, 3##), (#, 4##);
		INSERT INTO lib_tags VALUES (5#, 'tag #'); INSERT INTO lib_book_tags VALUES (#, 5#)`)
	rig.Cassandra.Exec(`CREATE TABLE book_docs (key text PRIMARY KEY, body text)`)
	const insert = `INSERT INTO book_docs (key, body) VALUES ('book:#', '{"title": "Title #", "priceCents": #25, "cover": "Y292ZXI=",
		"publishedAt": 17672256##000, "publisher": {"name": "House #", "country": "Land #"}, "tags": ["tag #"], "views": {"u#@example.com": 1},
		"writers": [{"id": 4##, "penName": "Bo #"}, {"id": 3##, "penName": "Ann #", "contact": "ann#@example.com"}]}')`
	fill(rig.Cassandra, insert)
	for id, change := range map[string][2]string{
		"11": {"1125", "1126"}, "12": {"Land", "Sea"}, "13": {"Bo", "Bob"}, "14": {"tag 14", "tag 15"}, "15": {"ann15", "ann51"}, "16": {"16000", "19000"},
	} {
		rig.Cassandra.Exec(strings.Replace(strings.NewReplacer("##", id, "#", id).Replace(insert), change[0], change[1], 1))
	}

	text := initialize(rig)
	assert.NotContains(t, text, "example.com")
	assert.Contains(t, text, "changed: {from: update_time, format: epoch_s}")
	assert.Contains(t, text, "#   lib_books.shelf")
	assert.Contains(t, text, "#   body.views")
	assert.Contains(t, text, "author_contact: {type: text, mask: true}")
	withStore(rig, text)
	assert.Equal(t, []string{
		"11 different price", "12 different publisher.country_name", "13 different writers[author_id=413].author_pen_name",
		"14 different tags[tag_name=tag 14]", "14 different tags[tag_name=tag 15]", "15 different writers[author_id=315].author_contact", "16 different published",
	}, findings(rig, "book"))
}

func TestInitPairsNativeTypesAndWidePartitions(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE users (id BINARY(16) PRIMARY KEY, is_active TINYINT(1), score FLOAT, roles SET('a', 'b'), prefs JSON, api_key TEXT,
			home_city TEXT, home_zip TEXT, ` + "`null: #${x}`" + ` INT, updated_at TIMESTAMP(6) NULL);
		CREATE TABLE user_settings (user_id BINARY(16), name VARCHAR(20), value INT, PRIMARY KEY (user_id, name));
		CREATE TABLE carts (cart_id INT PRIMARY KEY, coupon TEXT);
		CREATE TABLE cart_items (row_id INT AUTO_INCREMENT PRIMARY KEY, cart_id INT, sku VARCHAR(20), qty INT, INDEX (cart_id))`)
	fill(rig.MySQL, `
		INSERT INTO users VALUES (X'000000000000400080000000000000##', 1, #.1, 'a,b', '{"x": #, "y": [1]}', 'key-#', 'City #', 'Z#', #, '2026-01-01 00:00:##.1239');
		INSERT INTO user_settings VALUES (X'000000000000400080000000000000##', 'font', #), (X'000000000000400080000000000000##', 'tabs', 4);
		INSERT INTO carts VALUES (#, 'SAVE#'); INSERT INTO cart_items (cart_id, sku, qty) VALUES (#, 'A#', 1), (#, 'B#', #)`)
	for _, statement := range []string{
		`CREATE TYPE place (city text, zip text)`,
		`CREATE TABLE users_by_id (user_id uuid PRIMARY KEY, active boolean, score double, roles set<text>, prefs text, "apiKey" text,
			home frozen<place>, settings map<text, int>, "null: #${x}" int, last_modified timestamp)`,
		`CREATE TABLE cart (cart_id int, sku text, coupon text STATIC, quantity int, PRIMARY KEY (cart_id, sku))`,
		`CREATE TABLE heartbeat (node text, at timestamp, PRIMARY KEY (node, at))`,
	} {
		rig.Cassandra.Exec(statement)
	}
	fill(rig.Cassandra, `INSERT INTO users_by_id JSON '{"user_id": "00000000-0000-4000-8000-0000000000##", "active": true, "score": #.1,
			"roles": ["b", "a"], "prefs": "{\"y\": [1], \"x\": #}", "\"apiKey\"": "key-#", "home": {"city": "City #", "zip": "Z#"},
			"settings": {"font": #, "tabs": 4}, "\"null: \u0023${x}\"": #, "last_modified": "2026-01-01 00:00:##.123Z"}'`,
		`INSERT INTO cart (cart_id, sku, coupon, quantity) VALUES (#, 'A#', 'SAVE#', 1)`,
		`INSERT INTO cart (cart_id, sku, quantity) VALUES (#, 'B#', #)`)
	const user = "00000000-0000-4000-8000-000000000007"
	rig.Cassandra.Exec(`UPDATE users_by_id SET active = false, roles = {'a'}, home = {city: 'Town', zip: 'Z7'}, settings['tabs'] = 8,
		prefs = '{}', "apiKey" = 'other' WHERE user_id = ` + user)
	rig.Cassandra.Exec(`UPDATE cart SET quantity = 0 WHERE cart_id = 3 AND sku = 'B3'`)
	rig.Cassandra.Exec(`UPDATE cart SET coupon = 'none' WHERE cart_id = 4`)

	text := initialize(rig)
	assert.NotContains(t, text, "Not compared, since nothing in the source")
	assert.Contains(t, text, "#   heartbeat: ")
	assert.Contains(t, text, "api_key: {type: text, mask: true}")
	withStore(rig, text)
	var want []string
	for _, path := range []string{"api_key", "home_city", "is_active", "prefs", "roles[b]", "settings[tabs]"} {
		want = append(want, user+" different "+path)
	}
	assert.Equal(t, want, findings(rig, "user"))
	assert.Equal(t, []string{"3 different cart[sku=B3].qty", "4 different coupon"}, findings(rig, "cart"))
}

func TestInitPairsTablesOfUnlikeNamesOnlyIfTheirValuesAgree(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE client (id INT PRIMARY KEY, title TEXT)`)
	fill(rig.MySQL, `INSERT INTO client VALUES (#, 'Firm #')`)
	rig.Cassandra.Exec(`CREATE TABLE account (id int PRIMARY KEY, doc text)`)
	rig.Cassandra.Exec(`CREATE TABLE movie (id int PRIMARY KEY, doc text)`)
	fill(rig.Cassandra, `INSERT INTO account (id, doc) VALUES (#, '{"id": #, "title": "Firm #"}')`,
		`INSERT INTO movie (id, doc) VALUES (#, '{"id": #, "title": "Film #"}')`)

	text := initialize(rig)
	assert.Contains(t, text, "table: account")
	assert.Contains(t, text, "#   movie: no table of the source")
}

// A writer that swaps or drops a field in every row is the drift to find, and no mapping to learn.
func TestInitDoesNotMapAwayABrokenWriter(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE box (id INT PRIMARY KEY, width INT, height INT, color TEXT)`)
	fill(rig.MySQL, `INSERT INTO box VALUES (#, 1##, 2##, 'red')`)
	rig.Cassandra.Exec(`CREATE TABLE box (id int PRIMARY KEY, width int, height int, color text)`)
	fill(rig.Cassandra, `INSERT INTO box (id, width, height) VALUES (#, 2##, 1##)`)

	text := initialize(rig)
	assert.Contains(t, text, "CHECK: width: only 0% of the sampled values agree")
	withStore(rig, text)
	assert.Len(t, findings(rig, "box"), 90)
}
