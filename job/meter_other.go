//go:build !unix

package job

import "time"

// processUsage has no figures on this system.
func processUsage() (cpu time.Duration, peak int64) { return 0, 0 }
