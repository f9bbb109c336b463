package infer

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
)

// Connection is a database as the config will name it: without its password.
type Connection struct {
	Name string `json:"-"`
	// Variable is the environment variable that stands for the password, if there is one.
	Variable string `json:"variable,omitempty"`
	// Unset says that the user has yet to set it.
	Unset bool `json:"unset,omitempty"`

	parsed *config.Connection
	tls    *item
}

// Connect returns a config with the two connections, and no checks, and how to write each.
// ca, if not empty, names a file of the authorities to trust where TLS is on.
//
// It sets the variables that stand for passwords in this process, so that the config that is written can be tried.
func Connect(sourceURL, targetURL, ca string) (cfg *config.Config, source, target *Connection, err error) {
	source, sourceErr := newConnection("source", sourceURL, ca)
	target, targetErr := newConnection("target", targetURL, ca)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return nil, nil, nil, err
	}
	return &config.Config{Connections: map[string]*config.Connection{source.Name: source.parsed, target.Name: target.parsed}}, source, target, nil
}

func newConnection(name, address, ca string) (c *Connection, err error) {
	c = &Connection{Name: name}
	if c.parsed, err = parse(&item{key: name, value: quote(strings.TrimSpace(address))}); err != nil {
		return nil, err
	}
	if c.parsed.Staged() {
		return nil, fmt.Errorf("--%s: init reads only databases; write a check of an HTTP listing by hand", name)
	}
	if err := c.hidePassword(address); err != nil {
		return nil, err
	}
	// The URL's own word on TLS becomes a setting, where it is not the default.
	byDefault, err := parse(c.item())
	if err != nil {
		return nil, err
	}
	switch on := c.parsed.TLS != nil; {
	case on && ca != "":
		c.tls = &item{key: "tls", flow: true, items: []*item{text("ca", ca)}}
	case on != (byDefault.TLS != nil):
		c.tls = text("tls", map[bool]string{true: "on", false: "off"}[on])
	}
	c.parsed, err = parse(c.item())
	return c, err
}

// parse reads a connection as a config would.
func parse(connection *item) (*config.Connection, error) {
	var out strings.Builder
	(&item{key: "connections", items: []*item{connection}}).write(&out, "")
	cfg, err := config.Parse("", []byte(out.String()))
	if cfg != nil && cfg.Connections[connection.key] != nil {
		return cfg.Connections[connection.key], nil
	}
	if problems, _ := errors.AsType[config.Problems](err); len(problems) > 0 {
		err = errors.New(strings.TrimPrefix(problems[len(problems)-1].Message, connection.key+": ")) // The first is that there are no checks.
	}
	return nil, fmt.Errorf("--%s: %w", connection.key, err)
}

var passwordVariable = regexp.MustCompile(`(?i)^\w*(pass|secret|_pw)\w*$`)

// hidePassword chooses the variable for the password. If one holds it already, the next command needs nothing more.
func (c *Connection) hidePassword(address string) error {
	own := "CROSSCHECK_" + strings.ToUpper(c.Name) + "_PASSWORD"
	if c.parsed.Password == "" {
		if os.Getenv(own) != "" {
			c.Variable = own
		}
		return nil
	}
	for _, setting := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(setting, "=")
		// The other connection's variable may be one that only this process has.
		others := strings.HasPrefix(name, "CROSSCHECK_") && name != own
		if value == c.parsed.Password && !others && (passwordVariable.MatchString(name) || strings.Contains(address, "${"+name+"}")) {
			c.Variable = name
			return nil
		}
	}
	c.Variable, c.Unset = own, true
	return os.Setenv(own, c.parsed.Password)
}

func (c *Connection) item() *item {
	p := c.parsed
	it := &item{key: c.Name, items: []*item{text("url", p.Driver+"://"+strings.Join(p.Hosts, ",")+"/"+strings.ReplaceAll(url.PathEscape(p.Database), "@", "%40"))}}
	if p.User != "" {
		it.add(text("user", p.User))
	}
	if c.Variable != "" {
		it.add(&item{key: "password", value: "${" + c.Variable + "}", note: "read from the environment"})
	}
	if c.tls != nil {
		it.add(c.tls)
	}
	return it
}
