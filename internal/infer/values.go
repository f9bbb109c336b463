package infer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"crosscheck/compare"
	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/sample"
	"crosscheck/model"
)

// sure is the share of sampled values that must agree to prove a pair or a conversion.
// It leaves room for the drift that the check is to find.
const sure = 0.75

// reading is a way to take two stored values for one of the model.
type reading struct {
	typ                    model.Type
	fromSource, fromTarget config.Conversions
}

// evidence is what the sample says of a reading.
type evidence struct {
	entities int     // Those with a value on either side.
	share    float64 // Of their values, those that agree.
	distinct int     // Different values among those that agree: a constant agrees by chance.
	invalid  bool    // Most values of one side cannot be read so.
}

func (e evidence) confirms() bool { return e.entities > 0 && e.share >= sure }

var plainTypes = map[model.Kind]model.Type{
	model.Text: model.TypeText, model.Bytes: model.TypeBytes, model.Int: model.TypeInt, model.Number: model.TypeDecimal,
	model.Bool: model.TypeBool, model.Instant: model.TypeTimestamp, model.Local: model.TypeTimestamp, model.Date: model.TypeDate,
	model.Time: model.TypeTime, model.UUID: model.TypeUUID, model.JSON: model.TypeJSON, model.List: model.TypeJSON, model.Map: model.TypeJSON,
}

func typeOf(n *sample.Node) model.Type {
	if n.Kind == model.Number && n.Type != nil && n.Type.Prec != 0 {
		return model.TypeFloat
	}
	return plainTypes[n.Kind]
}

// commonType returns the type that holds both sides' values without a conversion, or "".
func commonType(source, target *sample.Node) model.Type {
	s, t := typeOf(source), typeOf(target)
	either := func(a, b model.Type) bool { return s == a && t == b || s == b && t == a }
	switch {
	case s == t || t == "":
		return s
	case s == "":
		return t
	case s == model.TypeText && t == model.TypeJSON:
		return t
	case t == model.TypeText:
		return s
	case s == model.TypeText:
		return t
	case either(model.TypeBool, model.TypeInt):
		return model.TypeBool
	case either(model.TypeUUID, model.TypeBytes):
		return model.TypeUUID
	case either(model.TypeDate, model.TypeTimestamp):
		return model.TypeDate
	case s == model.TypeInt && t == model.TypeDecimal && target.Type == nil:
		return s // JSON has one kind of number.
	case s.Numeric() && t.Numeric() && (s == model.TypeFloat || t == model.TypeFloat):
		return model.TypeFloat
	case s.Numeric() && t.Numeric():
		return model.TypeDecimal
	default:
		return ""
	}
}

var (
	timeFormats = []string{"epoch_ms", "epoch_s", "epoch_us", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y%m%d"}
	yesNo       = map[string]*string{"Y": new("true"), "N": new("false")}
)

// readings lists the ways in which two places might hold the same values, the plainest first.
func readings(source, target *leaf) (list []reading) {
	s, t := typeOf(source.Node), typeOf(target.Node)
	if plain := commonType(source.Node, target.Node); plain != "" {
		list = append(list, reading{typ: plain})
	}
	onTarget := func(typ model.Type, c config.Conversions) { list = append(list, reading{typ: typ, fromTarget: c}) }
	onSource := func(typ model.Type, c config.Conversions) { list = append(list, reading{typ: typ, fromSource: c}) }
	textual := t == model.TypeText
	for _, format := range timeFormats {
		if (s == model.TypeTimestamp || s == model.TypeDate) && (textual || t.Numeric()) {
			onTarget(s, config.Conversions{Format: format})
		}
		if s == model.TypeInt && (textual || t == model.TypeTimestamp) {
			onSource(model.TypeTimestamp, config.Conversions{Format: format})
		}
	}
	for _, scale := range []int{2, 3, 4, 6} {
		if s.Numeric() && (textual || t.Numeric()) {
			onTarget(model.TypeDecimal, config.Conversions{Scale: scale})
			onSource(model.TypeDecimal, config.Conversions{Scale: scale})
		}
	}
	switch {
	case s == model.TypeText && t == model.TypeBool:
		onSource(t, config.Conversions{Values: yesNo})
	case s == model.TypeText && t == model.TypeBytes:
		onTarget(s, config.Conversions{})
	case s == model.TypeText && textual:
		onTarget(model.TypeUUID, config.Conversions{}) // They may differ in letter case.
	case s == model.TypeTimestamp && textual:
		onTarget(model.TypeDate, config.Conversions{})
	case s == model.TypeBytes && textual:
		onTarget(s, config.Conversions{Format: "base64"})
		onTarget(s, config.Conversions{Format: "hex"})
		onTarget(model.TypeUUID, config.Conversions{})
		onTarget(model.TypeText, config.Conversions{})
	}
	if textual && (s == model.TypeText || s == model.TypeInt || s == model.TypeUUID) {
		if target.templates == nil {
			target.templates = templates(target.Node)
		}
		for _, template := range target.templates {
			onTarget(s, config.Conversions{Template: template})
		}
	}
	return list
}

var prefixes = []*regexp.Regexp{regexp.MustCompile(`^[\pL/]+[:#/_|-]+`), regexp.MustCompile(`^\pL+`)}

// templates returns the labels, such as "cust:", that stand before most of several different values.
func templates(n *sample.Node) []string {
	const fewestValues = 3
	found := []string{}
	for _, pattern := range prefixes {
		rests := map[string]map[string]bool{}
		best, most, counts := "", 0, map[string]int{}
		for _, v := range slices.Concat(n.Values...) {
			prefix := string(pattern.Find(v.B))
			if rests[prefix] == nil {
				rests[prefix] = map[string]bool{}
			}
			rests[prefix][string(v.B)] = true
			if counts[prefix]++; counts[prefix] > most {
				best, most = prefix, counts[prefix]
			}
		}
		if best != "" && len(rests[best]) >= fewestValues && float64(most) >= sure*float64(n.Count) {
			found = append(found, best+"{}")
		}
	}
	return found
}

// bestReading returns the plainest reading that the sample confirms. If there is none,
// it returns the one without conversions, unless the values cannot be read so.
func bestReading(source, target *leaf) (best reading, seen evidence, ok bool) {
	plain := commonType(source.Node, target.Node) != ""
	for i, r := range readings(source, target) {
		e := weigh(r.typ, source.mapped(r.typ, r.fromSource), target.mapped(r.typ, r.fromTarget))
		switch {
		case i == 0 && plain:
			best, seen, ok = r, e, !e.invalid
		// A later reading must be clearly better, or it would hide drift: a date hides a wrong hour.
		case e.confirms() && (!ok || seen.share < 1-sure):
			best, seen, ok = r, e, true
		}
		if ok && seen.confirms() {
			break
		}
	}
	if ok && seen.entities == 0 && best.typ.Numeric() {
		best = scaledByName(best, source, target)
	}
	return best, seen, ok
}

// scaledByName is for tables without rows in common, where total_cents says enough.
func scaledByName(r reading, source, target *leaf) reading {
	switch s, t := slices.Contains(words(source.Name), "cent"), slices.Contains(words(target.Name), "cent"); {
	case s && !t:
		r.typ, r.fromSource.Scale = model.TypeDecimal, 2
	case t && !s:
		r.typ, r.fromTarget.Scale = model.TypeDecimal, 2
	}
	return r
}

// mapped returns each entity's values as the model would hold them, sorted.
func (l *leaf) mapped(t model.Type, c config.Conversions) [][]model.Value {
	spelled, _ := json.Marshal(c) // It holds only text and numbers.
	key := string(t) + string(spelled)
	if l.cache[key] == nil {
		convert, all := mapping.Probe(t, &c), make([][]model.Value, len(l.Values))
		for i, values := range l.Values {
			for _, v := range values {
				all[i] = append(all[i], convert(v))
			}
			slices.SortFunc(all[i], func(a, b model.Value) int { return model.Order(&a, &b) })
		}
		if l.cache == nil {
			l.cache = map[string][][]model.Value{}
		}
		l.cache[key] = all
	}
	return l.cache[key]
}

// weigh compares two sides' values, entity by entity, by the rules of a run.
func weigh(t model.Type, source, target [][]model.Value) (e evidence) {
	comparer := compare.New(&model.Model{Fields: []*model.Field{{Name: "value", Type: t}}}, nil)
	distinct := map[string]bool{}
	for i := range min(len(source), len(target)) {
		a, b := source[i], target[i]
		most, agreed := max(len(a), len(b)), 0
		for len(a) > 0 && len(b) > 0 {
			switch {
			case comparer.FieldEqual(0, &model.Value{Items: a}, &model.Value{Items: b}):
				distinct[a[0].String()] = true
				a, b, agreed = a[1:], b[1:], agreed+1
			case model.Order(&a[0], &b[0]) < 0:
				a = a[1:]
			default:
				b = b[1:]
			}
		}
		if most > 0 {
			e.entities++
			e.share += float64(agreed) / float64(most)
		}
	}
	e.share /= float64(max(e.entities, 1))
	e.distinct, e.invalid = len(distinct), mostlyInvalid(source) || mostlyInvalid(target)
	return e
}

func mostlyInvalid(records [][]model.Value) bool {
	balance := 0
	for _, values := range records {
		for i := range values {
			if balance--; values[i].Kind == model.Invalid {
				balance += 2
			}
		}
	}
	return balance > 0
}

// epochFormat tells the unit of a column of epoch numbers by their size, or returns "".
func epochFormat(n *sample.Node) (format string) {
	for _, v := range slices.Concat(n.Values...) {
		own := map[int]string{10: "epoch_s", 13: "epoch_ms", 16: "epoch_us"}[len(v.String())]
		if v.I != 0 && (own == "" || !strings.HasPrefix(v.String(), "1") || format != "" && own != format) {
			return ""
		}
		format = max(format, own)
	}
	return format
}
