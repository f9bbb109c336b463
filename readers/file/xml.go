package file

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"crosscheck/readers/feed"
)

const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// xmlReader knows elements by their local names, whatever their namespace.
type xmlReader struct {
	*xml.Decoder
	// kids holds, for each depth, the members of the element that is open there.
	kids [feed.MaxDepth][]feed.Node
	text []byte
}

func (f File) readXML(in *input, visit func(*feed.Record) error) error {
	r := &xmlReader{Decoder: xml.NewDecoder(in)}
	r.Entity = xml.HTMLEntity
	r.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if f.Encoding != "" || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil // The encoding, or a byte-order mark, has had it decoded.
		}
		return charset.NewReaderLabel(label, text)
	}
	var record feed.Record
	for depth, first := 0, ""; ; {
		token, err := r.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.explain(err)
		}
		if _, ends := token.(xml.EndElement); ends {
			depth, in.sinceRecord = depth-1, 0
		}
		start, starts := token.(xml.StartElement)
		if !starts {
			continue
		}
		line, _ := r.InputPos()
		record.At = feed.Line(line)
		if f.Records == "" && depth == 0 || f.Records != "" && !feed.SameName(start.Name.Local, f.Records) {
			if depth++; depth > feed.MaxDepth {
				return record.At.Errorf("%w", feed.ErrTooDeep)
			}
			continue
		}
		if first == "" {
			first = start.Name.Local
		} else if !feed.SameName(start.Name.Local, first) {
			return record.At.Errorf("the root holds both <%s> and <%s>; say with records which element is a record", first, start.Name.Local)
		}
		if record.Node, err = r.element(&start, 0); err != nil {
			return r.explain(err)
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
}

// element reads up to the end of the element that start opens.
func (r *xmlReader) element(start *xml.StartElement, depth int) (feed.Node, error) {
	n := feed.Node{Kind: feed.Element, Name: start.Name.Local}
	if depth == feed.MaxDepth {
		return n, feed.ErrTooDeep
	}
	kids, textStart := r.kids[depth][:0], len(r.text)
	for _, a := range start.Attr {
		if a.Name.Local == "nil" && (a.Name.Space == schemaInstance || a.Name.Space == "xsi") {
			if a.Value == "true" || a.Value == "1" {
				n.Kind = feed.Null
			}
		} else if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
			kids = append(kids, feed.Node{Kind: feed.Cell, Name: "@" + a.Name.Local, Text: a.Value})
		}
	}
	for {
		token, err := r.Token()
		switch token := token.(type) {
		case xml.CharData:
			r.text = append(r.text, token...)
		case xml.StartElement:
			var kid feed.Node
			kid, err = r.element(&token, depth+1)
			kids = append(kids, kid)
		case xml.EndElement:
			n.Text, n.Kids = unindent(string(r.text[textStart:])), append(n.Kids, kids...)
			r.text, r.kids[depth] = r.text[:textStart], kids
			return n, nil
		}
		if err != nil {
			return n, err
		}
	}
}

// unindent trims text that a pretty-printer put on lines of its own.
func unindent(text string) string {
	if strings.HasPrefix(text, "\n") {
		return strings.TrimSpace(text)
	}
	return text
}

// explain rewords the decoder's errors, some of which quote the text.
func (r *xmlReader) explain(err error) error {
	line, _ := r.InputPos()
	at := feed.Line(line)
	switch syntax, ok := errors.AsType[*xml.SyntaxError](err); {
	case !ok:
		return at.Errorf("%w", err)
	case strings.Contains(syntax.Msg, "EOF"):
		return at.Errorf("the XML is cut short")
	case strings.Contains(syntax.Msg, "UTF-8"):
		return at.Errorf("%w", errNotUTF8)
	case strings.Contains(syntax.Msg, "entity"):
		return at.Errorf("an & starts no known entity; write &amp;")
	case strings.Contains(syntax.Msg, "closed by"):
		return at.Errorf("an end tag does not match its start tag")
	default:
		return at.Errorf("this is not well-formed XML")
	}
}
