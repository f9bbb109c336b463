//go:build go1.27

package mysql

import (
	"database/sql"
	"database/sql/driver"

	"crosscheck/model"
	"crosscheck/readers"
)

// receiver is the sort of variable that a column is scanned into.
type receiver uint8

const (
	asBytes   receiver = iota
	asInteger          // Until the column has held a null, or more than an int64 does.
	asAny
)

// rowReader returns a function that decodes the next row into cells.
//
// The driver's Next allocates for every cell, which is a tenth of a sweep's own CPU time.
func rowReader(rows driver.Rows, types []readers.Type, arena *model.Arena, cells []model.Value) func() error {
	scanner, ok := rows.(driver.RowsColumnScanner)
	if !ok {
		return func() error { return errDriver }
	}
	receivers := make([]receiver, len(types))
	for i, t := range types {
		if t.Kind == model.Int && t.Name != "bit" {
			receivers[i] = asInteger
		} else if t.Kind == model.Number && t.Prec != 0 {
			receivers[i] = asAny
		}
	}
	var (
		content sql.RawBytes
		integer int64
		other   any
	)
	return func() error {
		err := scanner.NextRow()
		for i := 0; i < len(cells) && err == nil; i++ {
			switch {
			case receivers[i] == asBytes:
				if err = scanner.ScanColumn(driver.ScanContext{}, i, &content); content == nil {
					cells[i].SetNumbers(model.Null, 0, 0, 0)
				} else {
					decodeBytes(&cells[i], arena, &types[i], content)
				}
			case receivers[i] == asInteger && scanner.ScanColumn(driver.ScanContext{}, i, &integer) == nil:
				cells[i].SetNumbers(model.Int, 0, integer, 0)
			default:
				receivers[i], err = asAny, scanner.ScanColumn(driver.ScanContext{}, i, &other)
				decode(&cells[i], arena, &types[i], other)
			}
		}
		return err
	}
}
