package server_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/server"
	"crosscheck/job"
)

type specification struct {
	*openapi3.T
	routers.Router
}

// loadSpec closes every object in the replies, so that a member that the document lacks fails too.
var loadSpec = sync.OnceValues(func() (*specification, error) {
	document, err := openapi3.NewLoader().LoadFromData(server.OpenAPI)
	if err != nil {
		return nil, err
	}
	if err := document.Validate(context.Background()); err != nil {
		return nil, err
	}
	for _, item := range document.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, response := range operation.Responses.Map() {
				for _, media := range response.Value.Content {
					closeObjects(media.Schema)
				}
			}
		}
	}
	router, err := legacy.NewRouter(document)
	return &specification{document, router}, err
})

func closeObjects(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
	closeObjects(schema.Items)
	for _, property := range schema.Properties {
		closeObjects(property)
	}
}

func spec(t *testing.T) *specification {
	s, err := loadSpec()
	require.NoError(t, err)
	return s
}

func isPage(path string) bool { return path == "/" || strings.HasPrefix(path, "/assets/") }

func requireDocumented(t *testing.T, request *http.Request, response *http.Response, body io.ReadCloser) {
	t.Helper()
	route, parameters, err := spec(t).FindRoute(request)
	if err != nil {
		require.True(t, isPage(request.URL.Path) || response.StatusCode >= 400, "%s %s is not documented", request.Method, request.URL.Path)
		return
	}
	require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters},
		Status:                 response.StatusCode, Header: response.Header, Body: body,
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}))
}

// operations yields each documented operation, with a path that names the customer check and run 1.
func operations(t *testing.T, each func(method, template, path string, operation *openapi3.Operation)) {
	for template, item := range spec(t).Paths.Map() {
		for method, operation := range item.Operations() {
			each(method, template, strings.NewReplacer("{check}", "customer", "{id}", "1").Replace(template), operation)
		}
	}
}

func TestTheDocumentAndTheHandlersAgree(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few)
	rig.Run(job.Request{Check: "customer"})
	c := inProcess(t, rig)

	var served, documented []string
	for _, route := range server.New(rig.Engine(), "", slog.Default()).Routes() {
		if !isPage(route.Path) && route.Method != http.MethodHead {
			served = append(served, route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
		}
	}
	operations(t, func(method, template, path string, operation *openapi3.Operation) {
		documented = append(documented, method+" "+template)
		query := ""
		if strings.HasSuffix(path, "/entity") {
			query = "?key=" + customers.ID(1)
		}
		if method == http.MethodGet {
			assert.Equal(t, http.StatusOK, c.do(method, path+query, "").status, path)
		}
		if !strings.HasPrefix(path, "/api/") || strings.HasSuffix(path, ".yaml") {
			return
		}
		// A handler lists its parameters when it refuses one.
		_, taken, _ := strings.Cut(decode[struct{ Detail string }](t, c.do(method, path+"?nonesuch=1", ""), 400).Detail, "takes ")
		names := []string{}
		for _, parameter := range operation.Parameters {
			names = append(names, parameter.Value.Name)
		}
		if len(names) == 0 {
			names = []string{"none"}
		}
		assert.ElementsMatch(t, names, strings.Split(taken, ", "), path)
	})
	assert.ElementsMatch(t, served, documented)
}
