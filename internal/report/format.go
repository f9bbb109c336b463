package report

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const csvHeader = "id,check_name,entity_key,kind,field,path,source_value,target_value,detail," +
	"first_seen_at,last_seen_at,resolved_at,resolution,first_run_id,last_run_id\n"

// appendCSV does not use encoding/csv, which writes null and "" alike.
func appendCSV(line []byte, d *Discrepancy) []byte {
	line = strconv.AppendInt(line, d.ID, 10)
	for _, text := range []*string{&d.Check, &d.Key, &d.Kind, &d.Field, &d.Path, d.SourceValue, d.TargetValue, &d.Detail} {
		line = AppendCell(append(line, ','), text)
	}
	for _, t := range []*time.Time{&d.FirstSeenAt, &d.LastSeenAt, d.ResolvedAt} {
		if line = append(line, ','); t != nil {
			line = t.AppendFormat(line, time.RFC3339Nano)
		}
	}
	line = AppendCell(append(line, ','), d.Resolution)
	line = strconv.AppendInt(append(line, ','), d.FirstRunID, 10)
	line = strconv.AppendInt(append(line, ','), d.LastRunID, 10)
	return append(line, '\n')
}

// AppendCell appends a CSV cell: nothing for null, and else quoted text. An apostrophe
// goes before what a spreadsheet could take for a formula, and before an apostrophe,
// so that dropping a cell's first one always gives the text back.
func AppendCell(line []byte, text *string) []byte {
	if text == nil {
		return line
	}
	line = append(line, '"')
	if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(*text, " ")); strings.ContainsRune("=+-@\t\r\n'＝＋－＠", first) {
		line = append(line, '\'')
	}
	return append(append(line, strings.ReplaceAll(*text, `"`, `""`)...), '"')
}

// KeyLine spells a key for a file that has one a line: as it is or, if a line cannot
// hold it plainly, in double quotes with backslash escapes.
func KeyLine(key string) string {
	if strings.TrimSpace(key) == "" || key[0] == '"' || !utf8.ValidString(key) ||
		strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(key)
	}
	return key
}

// ParseKeyLine undoes KeyLine.
func ParseKeyLine(line string) string {
	if strings.HasPrefix(line, `"`) {
		if key, err := strconv.Unquote(line); err == nil {
			return key
		}
	}
	return line
}
