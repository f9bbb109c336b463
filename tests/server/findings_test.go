package server_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/report"
)

// metrics returns each sample's value, by its name and labels as they are printed.
func (c *client) metrics() map[string]float64 {
	r := c.do(http.MethodGet, "/metrics", "")
	require.Equal(c.t, 200, r.status, r.body)
	problems, err := promlint.New(strings.NewReader(r.body)).Lint()
	require.NoError(c.t, err)
	require.Empty(c.t, problems)
	samples := map[string]float64{}
	for _, m := range regexp.MustCompile(`(?m)^(crosscheck_.*) (\S+)$`).FindAllStringSubmatch(r.body, -1) {
		samples[m[1]], err = strconv.ParseFloat(m[2], 64)
		require.NoError(c.t, err)
	}
	return samples
}

func TestFiltersCountsAndDriftAgreeWithWhatWasPlanted(t *testing.T) {
	t.Parallel()
	c := inProcess(t, customersRig(t, few))
	assert.Nil(t, get[report.Summary](c, customer).LastRun)
	run := c.post(200, customer+"/runs?wait=true", "")
	_, planted := few.Expected(nil, nil)
	count := func(keep func(customers.Finding) bool) int {
		return len(slices.DeleteFunc(slices.Clone(planted), func(f customers.Finding) bool { return !keep(f) }))
	}

	key := planted[0].Key
	for filter, keep := range map[string]func(customers.Finding) bool{
		"kind=missing":          func(f customers.Finding) bool { return f.Kind == "missing" },
		"field=phones":          func(f customers.Finding) bool { return strings.HasPrefix(f.Field, "phones") },
		"key=" + key:            func(f customers.Finding) bool { return f.Key == key },
		"key_prefix=" + key[:3]: func(f customers.Finding) bool { return strings.HasPrefix(f.Key, key[:3]) },
		"run=1&state=all":       func(customers.Finding) bool { return true },
	} {
		require.Positive(t, count(keep), filter)
		assert.Len(t, c.discrepancies("customer", filter), count(keep), filter)
	}
	assert.Empty(t, c.discrepancies("customer", "state=resolved"))

	var counted, opened, checked int64
	for _, n := range get[struct{ Counts []report.Count }](c, customer+"/counts").Counts {
		assert.EqualValues(t, count(func(f customers.Finding) bool { return f.Kind == n.Kind && f.Field == n.Field }), n.Open)
		counted += n.Open
	}
	for _, period := range get[struct{ Periods []report.Period }](c, customer+"/drift?resolution=minute").Periods {
		opened, checked = opened+period.Opened, checked+period.Checked
	}
	summary := get[struct{ Checks []report.Summary }](c, "/api/checks").Checks[0]
	total := int64(len(planted))
	assert.Equal(t, []int64{total, total, total, run.Counts.Selected}, []int64{summary.Open, counted, opened, checked})
}

func TestEveryServerReportsTheSameMetrics(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few, "settle: 10s", "settle: 0s\n    schedule: '@yearly'")
	c := inProcess(t, rig)
	before := c.metrics()
	for _, zero := range []string{`open_discrepancies{check="customer",kind="extra"}`, `checked_through_seconds{check="customer"}`} {
		assert.Contains(t, before, "crosscheck_"+zero)
		assert.Zero(t, before["crosscheck_"+zero])
	}

	run := c.post(200, customer+"/runs?wait=true", "")
	counts, planted := few.Expected(nil, nil)
	want := map[string]float64{
		`open_entities{check="customer"}`:                          float64(run.Counts.Drifted()),
		`last_run_status{check="customer",status="completed"}`:     1,
		`last_run_status{check="customer",status="failed"}`:        0,
		`last_run_entities{check="customer",outcome="match"}`:      float64(counts.Match),
		`last_run_discrepancies{change="opened",check="customer"}`: float64(len(planted)),
		`last_run_duration_seconds{check="customer"}`:              run.FinishedAt.Sub(run.StartedAt).Seconds(),
		`last_sweep_timestamp_seconds{check="customer"}`:           float64(run.StartedAt.UnixMilli()) / 1000,
	}
	for _, f := range planted {
		want[fmt.Sprintf(`open_discrepancies{check="customer",kind=%q}`, f.Kind)]++
		want[fmt.Sprintf(`open_field_discrepancies{check="customer",field=%q,kind=%q}`, f.Field, f.Kind)]++
	}
	c.post(200, customer+"/runs?wait=true", fmt.Sprintf(`{"keys": [%q]}`, planted[0].Key)) // It is not the last run that counts.
	got := c.metrics()
	for name, value := range want {
		assert.Contains(t, got, "crosscheck_"+name)
		assert.Equal(t, value, got["crosscheck_"+name], name)
	}
	other, _ := spawn(t, rig, "")
	assert.Equal(t, got, other.metrics())

	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`crosscheck_\w+`).FindAllString(text, -1))))
	}
	documented := func(file string) []string {
		text, err := os.ReadFile("../../docs/" + file)
		require.NoError(t, err)
		return names(string(text))
	}
	assert.Equal(t, names(fmt.Sprint(got)), documented("monitoring.md"))
	assert.Subset(t, names(fmt.Sprint(got)), documented("alerts.yml"))
}
