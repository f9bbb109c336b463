package feed

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep reports a record past MaxDepth.
var ErrTooDeep = fmt.Errorf("a record is nested more than %d deep", MaxDepth)

// ParseJSON reads one whole document.
func ParseJSON(text string) (Node, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	n, err := DecodeJSON(decoder)
	if err == nil && strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		err = errors.New("something follows the JSON")
	}
	return n, err
}

// DecodeJSON reads the decoder's next value. Its errors quote nothing of the input.
func DecodeJSON(decoder *jsontext.Decoder) (Node, error) {
	n, err := decode(decoder)
	return n, JSONError(err)
}

// JSONError rewords a decoder's error, which may quote the input.
func JSONError(err error) error {
	switch _, syntax := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return errors.New("the JSON is cut short")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errors.New("a JSON object has a key twice")
	case syntax:
		return errors.New("this is not valid JSON in UTF-8")
	default:
		return err
	}
}

func decode(decoder *jsontext.Decoder) (n Node, err error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return n, err
	}
	switch token.Kind() {
	case 'n':
		return n, nil
	case '"':
		return Node{Kind: String, Text: token.String()}, nil
	case '{':
		return decodeKids(decoder, Object, '}')
	case '[':
		return decodeKids(decoder, Array, ']')
	default:
		return Node{Kind: Literal, Text: token.String()}, nil
	}
}

func decodeKids(decoder *jsontext.Decoder, kind Kind, closer jsontext.Kind) (Node, error) {
	n := Node{Kind: kind}
	if decoder.StackDepth() > MaxDepth {
		return n, ErrTooDeep
	}
	for decoder.PeekKind() != closer {
		var name Node
		var err error
		if kind == Object {
			if name, err = decode(decoder); err != nil {
				return n, err
			}
		}
		kid, err := decode(decoder)
		if err != nil {
			return n, err
		}
		kid.Name = name.Text
		n.Kids = append(n.Kids, kid)
	}
	_, err := decoder.ReadToken()
	return n, err
}
