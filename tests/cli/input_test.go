package cli_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
)

// oneLine runs a command that must be refused, and returns the one line that says why.
func oneLine(rig *checktest.Rig, args ...string) string {
	rig.T.Helper()
	p := rig.CLI(2, args...)
	assert.Empty(rig.T, p.Stdout.String())
	assert.Equal(rig.T, 1, strings.Count(p.Stderr.String(), "\n"), p.Stderr.String())
	return p.Stderr.String()
}

// The servers here take any password but MySQL's: tests/secure has the other two.
func TestBadInputGetsOneLineAndLosesNothing(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 200, Seed: 1, Drift: 0.1}
	rig.Customers(data)
	good := rig.CLI(1, sweep...).Run()

	for flags, want := range map[string]string{
		"run customer --from 2026-02-01 --to 2026-01-01": `from \(2026-02-01T00:00:00Z\) is after to`,
		"run customer --from soonish":                    `from: .*"soonish"`,
		"run customer --to=":                             `--to is empty`,
		"run customer --settle 5":                        `settle: `,
		"run customer --sample 0":                        `--sample must be at least 1`,
		"run customer --key k --from -2h":                `keys cannot be combined`,
		"run customer --keys nowhere.txt":                `nowhere.txt`,
		"run customer --resume 99":                       `99`,
		"run customer --form -2h":                        `--form`,
		"run custmer":                                    `custmer.*customer`,
		"status 99":                                      `99`,
		"cancel 99":                                      `99`,
		"run customer --config nowhere.yaml":             `nowhere.yaml`,
	} {
		assert.Regexp(t, want, oneLine(rig, strings.Fields(flags)...))
	}

	down := func(server string) string {
		proxy := checktest.NewProxy(t, server)
		proxy.Cut()
		return proxy.URL
	}
	wrong, err := url.Parse(rig.MySQL.URL)
	require.NoError(t, err)
	wrong.User = url.UserPassword(wrong.User.Username(), "marker-password")
	for _, c := range []struct{ old, new, want string }{
		{"settle: 10s", "setle: 10s", `^crosscheck.yaml:17:.*"setle".*settle`},
		{"number: phone_number", "number: phone_nr", `^crosscheck.yaml:\d+:.*phone_nr`},
		{rig.MySQL.URL, wrong.String(), `connection crm: .*Access denied`},
		{rig.MySQL.URL, down(rig.MySQL.URL), `connection crm: .*127.0.0.1.*connection refused`},
		{rig.Cassandra.URL, down(rig.Cassandra.URL), `connection profiles: .*127.0.0.1.*connection refused`},
		{rig.Postgres.URL, down(rig.Postgres.URL), `store at 127.0.0.1.*connection refused`},
	} {
		rig.WriteConfig(rig.CustomersConfig(c.old, c.new))
		line := oneLine(rig, "run", "customer")
		assert.Regexp(t, c.want, line)
		assert.NotContains(t, line, "marker-password")
	}
	require.Equal(t, 1, rig.Count("crosscheck.run"))
	rig.RequirePlanted(data, good)
}
