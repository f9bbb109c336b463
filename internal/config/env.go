package config

import (
	"os"
	"regexp"
	"strings"
)

// Its last branch catches a ${ that starts no well-formed reference.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-(?:[^$}]|\$[^{}])*\$?)?\}|\$\{`)

// expand replaces ${VAR} and ${VAR:-default} in a scalar. It runs after parsing
// and in one pass, so what a variable holds is never read as YAML or expanded again.
func (l *loader) expand(n *node) (text string, ok bool) {
	ok = l.sound(func() {
		text = reference.ReplaceAllStringFunc(n.text, func(match string) string { return l.variable(n.at, match) })
	})
	return text, ok
}

func (l *loader) variable(at Pos, match string) string {
	if match == "$${" {
		return "${"
	}
	m := reference.FindStringSubmatch(match)
	name := m[1]
	fallback, hasFallback := strings.CutPrefix(m[2], ":-")
	value, set := os.LookupEnv(name)
	switch {
	case name == "":
		l.fail(at, "write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")
	case value == "" && hasFallback:
		return fallback
	case !set:
		l.fail(at, "the environment variable %s is not set", name)
	}
	return value
}
