package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"crosscheck/bench/internal/data"
	"crosscheck/bench/internal/measure"
	"crosscheck/examples/customers"
)

// sparkJob is a running spark/job.py.
type sparkJob struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	logName  string
	// jvm is the id of the process that does the work, once a reply has told it.
	jvm int
}

func startSpark(ctx context.Context, at data.URLs, dir string) (*sparkJob, error) {
	s := &sparkJob{cmd: exec.CommandContext(ctx, "scripts/spark"), logName: filepath.Join(dir, "spark.log")}
	log, err := os.Create(s.logName)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), "CUSTOMERS_MYSQL="+at.MySQL, "CUSTOMERS_CASSANDRA="+at.Cassandra), log
	if s.requests, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.replies = json.NewDecoder(replies)
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *sparkJob) check(variant string, w data.Window) (measure.Sample, []customers.Finding, error) {
	request := map[string]any{"variant": variant}
	if w.From != nil {
		request["window"] = []string{w.From.Format(time.DateTime), w.To.Format(time.DateTime)}
	}
	var reply struct {
		Findings []customers.Finding
		PID      int
	}
	cost, err := measure.Other(s.jvm, func() error {
		return errors.Join(json.NewEncoder(s.requests).Encode(request), s.replies.Decode(&reply))
	})
	if s.jvm = reply.PID; err != nil {
		err = fmt.Errorf("the Spark job failed; see %s: %w", s.logName, err)
	}
	return cost, reply.Findings, err
}

// close ends the job's input, at which it stops Spark.
func (s *sparkJob) close() {
	_ = s.requests.Close()
	_ = s.cmd.Wait()
}
