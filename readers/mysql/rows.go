//go:build go1.27

package mysql

import (
	"database/sql"
	"database/sql/driver"

	"crosscheck/model"
	"crosscheck/readers"
)

// rowReader returns a function that decodes the next row into cells.
//
// The driver's Next allocates for every cell, which is a sixth of a sweep's CPU time.
func rowReader(rows driver.Rows, types []readers.Type, arena *model.Arena, cells []model.Value) func() error {
	scanner, ok := rows.(driver.RowsColumnScanner)
	if !ok {
		return func() error { return errDriver }
	}
	var content sql.RawBytes
	var number any
	numeric := make([]bool, len(types))
	for i, t := range types {
		numeric[i] = t.Kind == model.Int && t.Name != "bit" || t.Kind == model.Number && t.Prec != 0
	}
	return func() error {
		err := scanner.NextRow()
		for i := 0; i < len(cells) && err == nil; i++ {
			if numeric[i] {
				err = scanner.ScanColumn(driver.ScanContext{}, i, &number)
				decode(&cells[i], arena, &types[i], number)
			} else if err = scanner.ScanColumn(driver.ScanContext{}, i, &content); content != nil {
				decodeBytes(&cells[i], arena, &types[i], content)
			} else {
				cells[i].SetNumbers(model.Null, 0, 0, 0)
			}
		}
		return err
	}
}
