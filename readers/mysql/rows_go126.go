//go:build !go1.27

package mysql

import (
	"database/sql/driver"

	"crosscheck/model"
	"crosscheck/readers"
)

// rowReader returns a function that decodes the next row into cells. Go 1.26 lacks driver.RowsColumnScanner.
func rowReader(rows driver.Rows, types []readers.Type, arena *model.Arena, cells []model.Value) func() error {
	raw := make([]driver.Value, len(types))
	return func() error {
		err := rows.Next(raw)
		for i := 0; i < len(cells) && err == nil; i++ {
			decode(&cells[i], arena, &types[i], raw[i])
		}
		return err
	}
}
