package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
)

// profiled runs a command, and writes its CPU profile to a file if one is named.
func profiled(name string, command func() error) error {
	if name == "" {
		return command()
	}
	file, err := os.Create(name)
	if err != nil {
		return fmt.Errorf("--cpu-profile: %w", err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return errors.Join(err, file.Close())
	}
	err = command()
	pprof.StopCPUProfile()
	if closing := file.Close(); closing != nil {
		return fmt.Errorf("--cpu-profile: %w", closing)
	}
	return err
}
