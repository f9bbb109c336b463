package render_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/render"
	"crosscheck/internal/report"
)

func TestAnOverviewShowsWhereValuesDiffer(t *testing.T) {
	same := strings.Repeat("é", 200)
	var out strings.Builder
	render.Overview(&out, report.Overview{Page: report.Page{Discrepancies: []report.Discrepancy{
		{Key: "\x1b[2J", Kind: "different", SourceValue: nil, TargetValue: new("")},
		{Key: "long", Kind: "different", SourceValue: new(same + "a"), TargetValue: new(same + "b")},
	}}}, report.Filter{})
	require.NotContains(t, out.String(), "\x1b")
	require.Regexp(t, `null +""`, out.String())
	require.Regexp(t, `"…é+a" +"…é+b"`, out.String())
}
