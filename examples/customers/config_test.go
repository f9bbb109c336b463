package customers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/config"
)

func TestConfigLoads(t *testing.T) {
	t.Parallel()
	_, err := config.Load("crosscheck.yaml")
	require.NoError(t, err)
}
