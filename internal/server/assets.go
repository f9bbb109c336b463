package server

import (
	"cmp"
	"embed"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"
)

// OpenAPI describes every route but the page's.
//
//go:embed openapi.yaml
var OpenAPI []byte

//go:embed web
var web embed.FS

// The host's own table of types may be wrong, and browsers refuse a module of the wrong type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

func servePage(c echo.Context) error {
	name := cmp.Or(c.Param("file"), "index.html")
	content, err := web.ReadFile("web/" + name)
	if err != nil {
		return echo.ErrNotFound
	}
	return c.Blob(http.StatusOK, contentTypes[path.Ext(name)], content)
}

func serveOpenAPI(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", OpenAPI) }
