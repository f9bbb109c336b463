package checktest

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// Proxy stands on loopback between the product and one of the test's servers.
type Proxy struct {
	// URL is the server's, with the proxy's address.
	URL string

	t     testing.TB
	proxy *toxiproxy.Proxy
}

// NewProxy starts a proxy to the server that a URL names.
func NewProxy(t testing.TB, serverURL string) *Proxy {
	t.Helper()
	u, err := url.Parse(serverURL)
	require.NoError(t, err)
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{t: t, proxy: toxiproxy.NewProxy(server, u.Scheme, "127.0.0.1:0", u.Host)}
	require.NoError(t, p.proxy.Start())
	t.Cleanup(p.Cut)
	u.Host = p.proxy.Listen
	p.URL = u.String()
	return p
}

// Cut closes every connection, and refuses new ones.
func (p *Proxy) Cut() { p.proxy.Stop() }

// Mend ends a Cut. It waits if the system has lent the port to some connection meanwhile.
func (p *Proxy) Mend() {
	require.Eventually(p.t, func() bool { return p.proxy.Start() == nil }, Timeout, 20*time.Millisecond)
}

// Delay holds back each of the server's answers, until undo.
func (p *Proxy) Delay(d time.Duration) (undo func()) {
	toxic := fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds())
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	require.NoError(p.t, err)
	return func() { p.proxy.Toxics.ResetToxics(context.Background()) }
}
