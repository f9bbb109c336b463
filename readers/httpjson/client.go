package httpjson

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"

	"crosscheck/internal/config"
	"crosscheck/readers"
	"crosscheck/readers/feed"
)

const (
	maxAnswer    = 16 << 20
	retries      = 6
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
	// maxRetryAfter is the longest wait that a server can ask for.
	maxRetryAfter = 5 * time.Minute
	maxRedirects  = 10
)

var (
	errElsewhere = errors.New("the server points to another host or scheme, which must not get its headers")
	errRedirects = errors.New("the server redirects without end")
	errNotFound  = errors.New("the server answered 404 Not Found")
)

// client fetches JSON from one server. Its errors never hold a URL, a header or a body.
type client struct {
	*config.API
	http *retryablehttp.Client
}

func newClient(connection *config.Connection) *client {
	transport := cleanhttp.DefaultPooledTransport()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = connection.TLS.Clone(), connection.MaxConnections
	c := &client{API: connection.API}
	c.http = &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: transport, Timeout: readers.QueryTimeout, CheckRedirect: c.checkRedirect},
		RetryMax:   retries, RetryWaitMin: firstBackoff, RetryWaitMax: maxBackoff,
		CheckRetry: shouldRetry, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return c
}

func (c *client) close() { c.http.HTTPClient.CloseIdleConnections() }

func (c *client) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errRedirects
	}
	return c.checkOrigin(next.URL)
}

func (c *client) checkOrigin(u *url.URL) error {
	if u.Scheme != c.URL.Scheme || !strings.EqualFold(u.Host, c.URL.Host) {
		return errElsewhere
	}
	return nil
}

func shouldRetry(ctx context.Context, answer *http.Response, err error) (bool, error) {
	if errors.Is(err, errElsewhere) || errors.Is(err, errRedirects) || retryAfter(answer) > maxRetryAfter {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, answer, err)
}

// retryAfter returns the wait that a 429 or 503 asks for, or zero.
func retryAfter(answer *http.Response) time.Duration {
	return retryablehttp.DefaultBackoff(0, 0, 0, answer)
}

// backoff adds its jitter to what the server asks for, so that lookups do not all return at once.
func backoff(least, most time.Duration, attempt int, answer *http.Response) time.Duration {
	step := retryablehttp.DefaultBackoff(least, most, attempt, nil)
	return max(retryAfter(answer), step/2) + rand.N(step)
}

// resolve returns the URL of a path below the connection's, with the queries of both.
func (c *client) resolve(path string) *url.URL {
	path, query, _ := strings.Cut(path, "?")
	u := c.URL.JoinPath(path)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u
}

type answer struct {
	feed.Node
	header http.Header
	url    *url.URL // After redirects.
}

func (c *client) get(ctx context.Context, u *url.URL) (*answer, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "crosscheck")
	maps.Copy(request.Header, c.Headers)
	var body []byte
	request.SetResponseHandler(func(r *http.Response) (err error) { // So that a body that breaks off is retried.
		body, err = io.ReadAll(io.LimitReader(r.Body, maxAnswer+1))
		return err
	})
	response, err := c.http.Do(request)
	if response != nil {
		defer response.Body.Close()
	}
	if err := explain(response, err); err != nil {
		return nil, err
	}
	if len(body) > maxAnswer {
		return nil, fmt.Errorf("the answer is over %d MiB; ask for smaller pages", maxAnswer>>20)
	}
	node, err := feed.ParseJSON(strings.TrimPrefix(string(body), "\ufeff"))
	return &answer{Node: node, header: response.Header, url: response.Request.URL}, err
}

func explain(response *http.Response, err error) error {
	if located, ok := errors.AsType[*url.Error](err); ok {
		if err = located.Err; strings.Contains(err.Error(), "Location header") { // That one quotes the URL.
			return errors.New("the server redirects to a URL that is not valid")
		}
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return errors.New("the answer broke off")
	case err != nil:
		return err
	case response.StatusCode == http.StatusOK:
		return nil
	case response.StatusCode == http.StatusNotFound:
		return errNotFound
	case retryAfter(response) > maxRetryAfter:
		return fmt.Errorf("the server asks for a wait of over %v; try again later", maxRetryAfter)
	default:
		return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
}
