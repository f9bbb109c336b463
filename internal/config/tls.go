package config

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
)

var tlsKeys = []string{"ca", "cert", "key", "server_name"}

// tlsSetting is a `tls` value, both loaded and as the paths that a Postgres URL takes.
type tlsSetting struct {
	config        *tls.Config // Nil if TLS is off.
	ca, cert, key string
}

// tls reads off, on or a mapping. No setting encrypts without verifying the server.
func (l *loader) tls(n *node, byDefault bool) (s tlsSetting) {
	if !n.is(mappingKind) {
		if l.tlsSwitch(n, byDefault) {
			s.config = &tls.Config{MinVersion: tls.VersionTLS12}
		}
		return s
	}
	l.section(n, tlsKeys)
	s.config = &tls.Config{MinVersion: tls.VersionTLS12}
	s.config.ServerName, _ = l.optional(n.get("server_name"))
	var ca, cert, key []byte
	if s.ca, ca = l.file(n.get("ca")); ca != nil {
		if s.config.RootCAs = x509.NewCertPool(); !s.config.RootCAs.AppendCertsFromPEM(ca) {
			l.fail(n.get("ca").at, "%s holds no PEM certificate", s.ca)
		}
	}
	s.cert, cert = l.file(n.get("cert"))
	s.key, key = l.file(n.get("key"))
	if (s.cert == "") != (s.key == "") {
		l.fail(n.keyAt, "a client certificate needs both cert and key")
	} else if cert != nil && key != nil {
		pair, err := tls.X509KeyPair(cert, key)
		l.check(n.get("cert"), err)
		s.config.Certificates = []tls.Certificate{pair}
	}
	return s
}

func (l *loader) tlsSwitch(n *node, byDefault bool) bool {
	text, ok := l.optional(n)
	if !ok {
		return byDefault
	}
	on, known := truths[strings.ToLower(text)]
	if !known {
		l.fail(n.at, "tls must be on, off or a mapping such as {ca: FILE}, not %q", text)
	}
	return on
}

// file returns the absolute path and the content of a file that the config names.
func (l *loader) file(n *node) (path string, content []byte) {
	path, ok := l.optional(n)
	if !ok {
		return "", nil
	}
	if strings.Contains(path, "-----BEGIN") { // An error from opening it would print a private key.
		l.fail(n.at, "%s must name a PEM file, not hold its content", n.name)
		return n.name, nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	content, err := os.ReadFile(filepath.Clean(path))
	if !l.check(n, err) {
		return path, nil
	}
	return path, content
}
