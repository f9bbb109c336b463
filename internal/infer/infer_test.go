package infer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/internal/sample"
	"crosscheck/model"
	"crosscheck/readers"
)

func TestAnyTextComesBackFromTheConfigAsItWas(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "1", "null", "~", "$", "${HOME}", ":", " ", "#", "\n", `"`, `\`, "{", ",", "-", "*", "é", "\u2028", "\x7f"})
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
		got, err := parse(&item{
			key: "source", flow: rapid.Bool().Draw(t, "flow"), note: want, above: []string{want},
			items: []*item{text("url", "mysql://localhost/crm"), text("password", want)},
		})
		require.NoError(t, err)
		require.Equal(t, want, got.Password)
	})
}

func TestNamesPairAcrossStyles(t *testing.T) {
	for names, want := range map[[2]string]bool{
		{"first_name", "firstName"}: true, {"ZIPCode", "zip_code"}: true, {"placed_at", "placed"}: true, {"is_active", "active"}: true,
		{"phone_type", "kind"}: true, {"last_modified", "updatedAt"}: true, {"qty", "quantities"}: true,
		{"first_name", "lastName"}: false, {"created_at", "updated_at"}: false, {"last_name", "name"}: false, {"line1", "line2"}: false,
	} {
		assert.Equal(t, want, alike(words(names[0]), words(names[1]), subject("tbl_phones")) >= strongName, names)
	}
}

func TestMasksWhatLooksSecretOrPersonal(t *testing.T) {
	for name, want := range map[string]bool{
		"users.password_hash": true, "users.apiKey": true, "users.EMail": true, "users.name": true, "users.date_of_birth": true,
		"phones.number": true, "orders.ip_address": true, "users.ssn": true, "users.addressLine1": true, "users.national_id": true,
		"phones.phone_type": false, "users.password_changed_at": false, "orders.address_id": false, "products.name": false,
		"orders.number": false, "orders.shipping": false, "users.passenger_count": false,
	} {
		owner, column, _ := strings.Cut(name, ".")
		l := &leaf{Node: sample.New(column, nil, nil), table: &table{Table: &readers.Table{Schema: &readers.Schema{Name: owner}}}}
		assert.Equal(t, want, sensitive(&pair{source: l, target: l, reading: reading{typ: model.TypeText}}), name)
	}
}
