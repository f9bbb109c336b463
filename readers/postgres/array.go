package postgres

// arrayOf spells the results of Arg as the text of an array.
func arrayOf(args []any) any {
	text := []byte{'{'}
	for i, arg := range args {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, '"')
		element, _ := arg.([]byte)
		for _, b := range element {
			if b == '"' || b == '\\' {
				text = append(text, '\\')
			}
			text = append(text, b)
		}
		text = append(text, '"')
	}
	return append(text, '}')
}
