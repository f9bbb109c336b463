package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	configKeys  = []string{"store", "connections", "checks", "webhook"}
	webhookKeys = []string{"url"}
)

// Load reads a config file. See Parse for what it returns.
func Load(path string) (*Config, error) { return load(path, false) }

// LoadForStore is Load for a command that uses only the store, and so needs none of the
// other secrets. It passes over what is wrong with the connections and the webhook.
func LoadForStore(path string) (*Config, error) { return load(path, true) }

func load(path string, storeOnly bool) (*Config, error) {
	file, err := os.Open(filepath.Clean(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name the config with --config, or write one with `crosscheck init`", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return parseFor(path, text, storeOnly)
}

// Parse reads the text of a config. The file's name goes into positions, and
// relative paths start at its folder.
//
// The error is a Problems, in file order. If the text is YAML at all, the Config
// comes with it, and holds the sound connections and the sound checks that use
// only those. Its Store is then not to be used: an unsound one is left empty.
func Parse(file string, text []byte) (*Config, error) { return parseFor(file, text, false) }

func parseFor(file string, text []byte, storeOnly bool) (*Config, error) {
	root, fatal := parseTree(file, text)
	if fatal != nil {
		return nil, explainBlanks(file, text, fatal)
	}
	l := &loader{dir: filepath.Dir(file)}
	c := l.config(root, storeOnly)
	c.File = file
	slices.SortStableFunc(l.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	return c, explainBlanks(file, text, l.problems)
}

func (l *loader) config(root *node, storeOnly bool) *Config {
	c := &Config{Connections: map[string]*Connection{}}
	// As in a Compose file, x- keys give anchors a home.
	root.items = slices.DeleteFunc(root.items, func(n *node) bool { return strings.HasPrefix(n.name, "x-") })
	if !l.section(root, configKeys) {
		return c
	}
	c.Store = l.store(root.get("store"))
	beforeOthers := len(l.problems)
	c.Webhook = l.webhook(root.get("webhook"))

	drivers := map[string]string{}
	for _, n := range l.entries(l.require(root, "connections"), "{crm: {url: ...}}") {
		var connection *Connection
		if l.sound(func() { connection = l.connection(n) }) || storeOnly {
			c.Connections[n.name] = connection
		}
		drivers[n.name] = connection.Driver
	}
	if storeOnly {
		l.problems = l.problems[:beforeOthers]
	}
	checks := l.require(root, "checks")
	if checks.is(mappingKind) && len(checks.items) == 0 {
		l.fail(checks.keyAt, "checks needs at least one check")
	}
	for _, n := range l.entries(checks, "{customer: {model: ...}}") {
		var check *Check
		if n.get("source").get("file") != nil {
			c.Connections[Files] = FilesConnection()
		}
		if l.sound(func() { check = l.checkOf(n, drivers) }) &&
			c.Connections[check.Source.Connection] != nil && c.Connections[check.Target.Connection] != nil {
			c.Checks = append(c.Checks, check)
		}
	}
	return c
}

// urlOf returns the URL of a section, which may be written as that URL alone.
func (l *loader) urlOf(n *node, keys []string) *node {
	if n.is(scalarKind) {
		return n
	}
	l.section(n, keys)
	return n.get("url")
}

func (l *loader) webhook(n *node) *Webhook {
	address := l.urlOf(n, webhookKeys)
	text, ok := l.optional(address)
	if !ok {
		return nil
	}
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		l.fail(address.at, "the webhook must be an http:// or https:// URL")
		return nil
	}
	return &Webhook{URL: text}
}
