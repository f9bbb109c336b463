package report_test

import (
	"context"
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/report"
	"crosscheck/job"
	"crosscheck/model"
)

func TestTheCookbookWorksForTheReportUser(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 200, Seed: 1, Drift: 0.1})
	rig.Run(job.Request{Check: "customer"})
	f, key := fixture{report.New(rig.Engine().Store), rig.Engine().Store, t.Context()}, rig.Open("customer")[0].Key
	f.judge(t, "customer", verdicts{model.Key(key): nil})
	rig.Run(job.Request{Check: "customer", Keys: []string{key}})
	f.exec(t, `INSERT INTO unsettled VALUES ('customer', 'k', 'unread', 'timeout', 1, now(), '')`)
	f.exec(t, `INSERT INTO tally VALUES ('customer', now() - interval '1 hour', 1, 0, 0)`)

	page, err := os.ReadFile("../../docs/sql.md")
	require.NoError(t, err)
	role := "report_" + strings.ToLower(rand.Text()) // Roles are shared by all databases.
	text := strings.NewReplacer("crosscheck_report", role, "'KEY'", "'"+key+"'").Replace(string(page))
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(text, -1)
	require.Greater(t, len(blocks), 5)
	rig.Postgres.Exec(blocks[0][1])
	t.Cleanup(func() { rig.Postgres.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })

	asUser := func(options pgx.TxOptions, sql string) (rows int64, err error) {
		err = pgx.BeginTxFunc(context.Background(), rig.Postgres.Pool, options, func(tx pgx.Tx) error {
			tag, err := tx.Exec(f.ctx, "SET LOCAL ROLE "+role+"; SET LOCAL search_path = ''; SET LOCAL timezone = 'Asia/Kathmandu'; "+sql)
			rows = tag.RowsAffected()
			return err
		})
		return rows, err
	}
	for _, options := range []pgx.TxOptions{{AccessMode: pgx.ReadOnly}, {IsoLevel: pgx.RepeatableRead}, {}} {
		for _, block := range blocks[1:] {
			rows, err := asUser(options, block[1])
			require.NoError(t, err, block[1])
			require.Positive(t, rows, block[1])
		}
		rows, err := asUser(options, `
			SELECT FROM crosscheck.drift_over_time('customer', 'day', now() - interval '1 day') WHERE extract(epoch FROM period) % 86400 = 0`)
		require.NoError(t, err)
		require.EqualValues(t, 2, rows, "days are UTC's in any session")
	}
	for _, sql := range []string{
		"TABLE crosscheck.secret", "TABLE crosscheck.plan", "TABLE crosscheck.chunk", "SELECT marks FROM crosscheck.pack", "TABLE crosscheck.river_job",
		"DELETE FROM crosscheck.discrepancy", "DELETE FROM crosscheck.drift", "SELECT crosscheck.roll_up_to('infinity')", "SELECT crosscheck.prune_reports('0')",
	} {
		_, err := asUser(pgx.TxOptions{}, sql)
		require.ErrorContains(t, err, "permission denied", sql)
	}
	rows, err := asUser(pgx.TxOptions{}, `SELECT WHERE crosscheck.tally_horizon() = '-infinity'`)
	require.NoError(t, err)
	require.EqualValues(t, 1, rows, "a writer's transaction whose start is hidden from the caller finishes no minute")
}
