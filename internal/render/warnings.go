package render

import (
	"fmt"
	"io"

	"crosscheck/internal/advise"
)

// Warnings writes each warning as a compiler would, with its fix on a line of its own.
func Warnings(w io.Writer, warnings []advise.Warning) {
	for _, warning := range warnings {
		warning.Message = "warning: " + warning.Message
		fmt.Fprintln(w, Plain(warning.Error()))
		if warning.Fix != "" {
			fmt.Fprintln(w, "    "+Plain(warning.Fix))
		}
	}
}
