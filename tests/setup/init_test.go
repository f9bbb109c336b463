package setup_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/examples/orders"
	"crosscheck/internal/checktest"
)

func TestInitThenRunFindsExactlyThePlantedDrift(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 1500, Seed: 3, Drift: 0.08}
	require.NoError(t, data.Load(t.Context(), rig.MySQL.URL, rig.Cassandra.URL))
	text := initialize(rig)
	assert.NotContains(t, text, "\nstore:")
	assert.NotContains(t, text, "C0000", "a key of a record")
	assert.Equal(t, 3, strings.Count(text, "changed: last_updated"))

	var env []string
	if installed, _ := filepath.Glob("../../.stack/tools/postgres-*/bin"); os.Getenv("CROSSCHECK_PG_BIN") == "" && installed != nil {
		bin, err := filepath.Abs(installed[0])
		require.NoError(t, err)
		env = []string{"CROSSCHECK_PG_BIN=" + bin}
	}
	run := rig.SpawnWith(env, "run", "customer", "--settle", "0s", "--json")
	require.Equal(t, 1, run.Wait(), run.Stderr.String())
	export := rig.SpawnWith(env, "export", "customer", "--format", "jsonl")
	require.Equal(t, 0, export.Wait(), export.Stderr.String())

	counts, planted := data.Expected(nil, nil)
	assert.Equal(t, fmt.Sprintf("%+v", counts), fmt.Sprintf("%+v", run.Run().Counts))
	var want, got []string
	for _, f := range planted {
		want = append(want, f.Key+" "+f.Kind)
	}
	for line := range strings.Lines(export.Stdout.String()) {
		var d struct {
			Key  string `json:"entity_key"`
			Kind string
		}
		require.NoError(t, json.Unmarshal([]byte(line), &d))
		got = append(got, d.Key+" "+d.Kind)
	}
	assert.ElementsMatch(t, want, got)
	assert.NotContains(t, export.Stdout.String(), "@example.com")
	assert.NotContains(t, export.Stdout.String(), "+1555")
}

func TestInitLocatesOrdersAndWritesCodesOnlyIfAsked(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), orders.Dataset{Count: 600, Seed: 1, Drift: 0.08}
	require.NoError(t, data.Load(t.Context(), rig.MySQL.URL, rig.Cassandra.URL, false))
	var want []string
	names := strings.NewReplacer("number=", "line_no=", ".product", ".product_name")
	data.Expected(nil, nil, func(f orders.Finding) { want = append(want, f.Key+" "+f.Kind+" "+names.Replace(f.Path)) })

	text := initialize(rig)
	assert.NotContains(t, text, "shipped")
	assert.Contains(t, text, "status is left out")
	withStore(rig, text)
	assert.ElementsMatch(t, want, findings(rig, "order"))

	text = initialize(rig, "--codes", "--force", "--name", "coded")
	assert.Contains(t, text, "values: {N: new, P: paid, S: shipped}")
	withStore(rig, text)
	assert.ElementsMatch(t, want, findings(rig, "coded"))
}

func TestInitPairsAPostgresTarget(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE pets (id INT PRIMARY KEY, species TEXT); INSERT INTO pets VALUES (1, 'dog'), (2, 'cat'), (3, 'eel')`)
	_, err := rig.Postgres.Pool.Exec(t.Context(), `CREATE TABLE public.pets (id int PRIMARY KEY, doc jsonb);
		INSERT INTO public.pets VALUES (1, '{"species": "dog"}'), (2, '{"species": "cat"}'), (3, '{"species": "elk"}')`)
	require.NoError(t, err)
	withStore(rig, rig.CLI(0, "init", "--source", rig.MySQL.URL, "--target", rig.Postgres.URL, "--output", "-").Stdout.String())
	assert.Equal(t, []string{"3 different species"}, findings(rig, "pet"))
}

func TestInitRefusesBadInputAndLosesNothing(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`CREATE TABLE accounts (id INT PRIMARY KEY, plan TEXT)`)
	rig.Cassandra.Exec(`CREATE TABLE sensor (a text, b text, reading double, PRIMARY KEY (a, b))`)
	refusal := func(source string, flags ...string) string {
		return rig.CLI(2, append([]string{"init", "--source", source, "--target", rig.Cassandra.URL}, flags...)...).Stderr.String()
	}
	assert.Contains(t, refusal(rig.MySQL.URL), "sensor: no key of accounts pairs with its primary key (a, b)")
	assert.Contains(t, refusal(rig.MySQL.URL, "--source-table", "acounts"), `did you mean "accounts"?`)
	assert.Contains(t, refusal("localhost/crm"), "--source: write it as SCHEME://")
	assert.NotContains(t, refusal("mysql://u:hunter2/x@localhost/crm"), "hunter2")
	assert.NoFileExists(t, rig.File)

	rig.WriteConfig("# mine")
	assert.Contains(t, refusal(rig.MySQL.URL), "--force")
	refusal(rig.MySQL.URL, "--force")
	kept, err := os.ReadFile(rig.File)
	require.NoError(t, err)
	assert.Equal(t, "# mine", string(kept))
}

func TestInitNeverWritesAPassword(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	const password = "p@ss: #w0rd/${x}"
	user := rig.MySQL.Name[max(0, len(rig.MySQL.Name)-30):]
	rig.MySQL.Exec(fmt.Sprintf("CREATE TABLE item (id INT PRIMARY KEY, size INT); CREATE USER '%s'@'%%' IDENTIFIED BY '%s'; GRANT SELECT ON `%s`.* TO '%[1]s'@'%%'",
		user, password, rig.MySQL.Name))
	defer rig.MySQL.Exec(fmt.Sprintf("DROP USER '%s'@'%%'", user))
	rig.Cassandra.Exec(`CREATE TABLE items (id int PRIMARY KEY, size int)`)
	address, err := url.Parse(rig.MySQL.URL)
	require.NoError(t, err)
	address.User = url.UserPassword(user, password)
	args := []string{"init", "--source", strings.ReplaceAll(address.String(), "$", "%24"), "--target", rig.Cassandra.URL}

	said := rig.CLI(0, args...).Stdout.String()
	assert.Contains(t, said, "export CROSSCHECK_SOURCE_PASSWORD=")
	text, err := os.ReadFile(rig.File)
	require.NoError(t, err)
	assert.NotContains(t, said+string(text), "w0rd")
	assert.Contains(t, rig.CLI(2, "validate").Stdout.String(), "CROSSCHECK_SOURCE_PASSWORD is not set")
	assert.Equal(t, 0, rig.SpawnWith([]string{"CROSSCHECK_SOURCE_PASSWORD=" + password}, "validate").Wait())

	// A variable that holds it already is the one to use.
	again := rig.SpawnWith([]string{"CRM_PASSWORD=" + password}, append(args, "--output", "-")...)
	require.Equal(t, 0, again.Wait(), again.Stderr.String())
	assert.Contains(t, again.Stdout.String(), "password: ${CRM_PASSWORD}")
	assert.NotContains(t, again.Stderr.String(), "export")
}

// fill runs a statement for each number from 1 to 30, which takes the place of each #.
func fill(db interface{ Exec(string, ...any) }, statements ...string) {
	for i := 1; i <= 30; i++ {
		for _, statement := range statements {
			db.Exec(strings.NewReplacer("##", fmt.Sprintf("%02d", i), "#", fmt.Sprint(i)).Replace(statement))
		}
	}
}
