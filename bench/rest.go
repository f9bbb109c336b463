package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"crosscheck/bench/internal/measure"
)

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// rest asks a running `crosscheck serve` for a workload, and waits for the run.
func (b *bench) rest(w workload) *contender {
	request := map[string]any{"settle": "0s", "from": w.window.From, "to": w.window.To}
	if w.key != "" {
		request = map[string]any{"settle": "0s", "keys": []string{w.key}}
	}
	body, _ := json.Marshal(request) // Plain data.
	route := "/api/checks/" + w.set.Check + "/runs?wait=true"
	var server *exec.Cmd
	var address string
	return &contender{
		prepare: func(ctx context.Context) (string, error) {
			config, err := b.writeConfig(w.set.Name, w.set, b.loader.URLs(w.set))
			if err != nil || b.Commands {
				return fmt.Sprintf("%s serve --config %s # POST %s %s", b.Binary, config, route, body), err
			}
			server = exec.CommandContext(ctx, b.Binary, "serve", "--config", config, "--listen", "127.0.0.1:0")
			address, err = b.serve(server)
			return "", err
		},
		variants: []attempt{func(ctx context.Context) (outcome, error) {
			var reply []byte
			cost, err := measure.Other(server.Process.Pid, func() (err error) {
				reply, err = post(ctx, address+route, body)
				return err
			})
			if err != nil {
				return outcome{}, err
			}
			return b.verify(ctx, w, cost, reply)
		}},
	}
}

// serve starts a server for the rest of the row, and returns the address that it logs.
func (b *bench) serve(server *exec.Cmd) (string, error) {
	server.Env = append(os.Environ(), "CROSSCHECK_TOKEN=")
	log, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	b.cleanups = append(b.cleanups, func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address := listening.FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return address, nil
		}
		said.WriteString("\n" + lines.Text())
	}
	return "", fmt.Errorf("crosscheck serve ended:%s", &said)
}

func post(ctx context.Context, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
