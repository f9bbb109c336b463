package infer

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/model"
)

var (
	// These match singular words, with a space between them.
	secretName = regexp.MustCompile(`passw|secret|credential|\b(pwd|pass|passphrase|token|salt|otp|totp|pin|cvv|cvc|` +
		`(api|private|access|signing|encryption|recovery|license) ?(key|code)|session ?id)\b`)
	personalName = regexp.MustCompile(`email|phone|\b(e mail|mobile|fax|tel|msisdn|ssn|social security|passport|iban|salary|dob|` +
		`birth\w*|street|address|zip\w*|post(al)? ?code|ip|lat|latitude|lon|lng|longitude|surname|gender|` +
		`(first|last|middle|full|given|family|maiden|user|display|nick) ?name|(card|account|license|tax) ?number|credit card|(tax|national) ?id)\b`)
	// A name that ends so tells of the value, and is not it: phone_type, password_changed_at.
	aboutName    = regexp.MustCompile(`\b(type|label|status|count|verified|primary|at|updated|created|country|position)$`)
	ownID        = regexp.MustCompile(`(session|tax|national|passport) id$`)
	personsName  = regexp.MustCompile(`\b(customer|user|person|employee|member|patient|contact|client|student|recipient) name$`)
	emailAddress = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\pL+$`)
)

// sensitive reports whether a pair of fields looks like a secret or personal data.
func sensitive(p *pair) bool {
	if p.typ == model.TypeBool || p.source.isKey {
		return false
	}
	own := strings.Join(words(p.source.Name), " ")
	if aboutName.MatchString(own) && !strings.Contains(own, "birth") || strings.HasSuffix(" "+own, " id") && !ownID.MatchString(own) {
		return false
	}
	names := []string{own, strings.Join(words(p.target.Name), " ")}
	if slices.Contains([]string{"name", "number", "value", "hash", "line 1", "line 2"}, own) {
		names = append(names, strings.Join(subject(p.source.table.Schema.Name), " ")+" "+own)
	}
	return slices.ContainsFunc(names, sensitiveName) ||
		slices.ContainsFunc(slices.Concat(slices.Concat(p.source.Values...), slices.Concat(p.target.Values...)), sensitiveValue)
}

func sensitiveName(name string) bool {
	return secretName.MatchString(name) || personalName.MatchString(name) || personsName.MatchString(name)
}

// sensitiveValue finds an email address under any name, and a document with a sensitive key.
func sensitiveValue(v model.Value) bool {
	for i := 0; v.Kind == model.Map && i < len(v.Items); i += 2 {
		if name := strings.Join(words(v.Items[i].String()), " "); sensitiveName(name) && !aboutName.MatchString(name) {
			return true
		}
	}
	return v.Kind == model.Text && emailAddress.Match(v.B) || slices.ContainsFunc(v.Items, sensitiveValue)
}
