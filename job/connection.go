package job

import "crosscheck/internal/config"

// Connection returns the settings of a connection that a Checker's Check names.
func (d *Databases) Connection(name string) *config.Connection { return d.connection(name) }
