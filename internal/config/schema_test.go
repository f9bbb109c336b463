package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"crosscheck/model"
)

const (
	schemaFile = "../../docs/crosscheck.schema.json"
	manualFile = "../../docs/config.md"
)

// sections has the loader's keys under the schema's name for each section.
var sections = map[string][]string{
	"": configKeys, "store": storeKeys, "webhook": webhookKeys, "connection": connectionKeys, "tls_files": tlsKeys,
	"check": checkKeys, "model": modelKeys, "field": fieldKeys, "side": sideKeys, "entry": entryKeys,
	"changed": changedKeys, "row_key": rowKeyKeys, "locate": locateKeys, "ttl": ttlKeys,
	"fold": foldKeys, "paging": pagingKeys, "lookup": lookupKeys,
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// validator returns a function that holds YAML against the schema, or a part of it.
func validator(t *testing.T, fragment string) func(text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile + fragment)
	require.NoError(t, err)
	return func(text string) error {
		var document any
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(toJSON(t, withTextKeys(document))))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

// withTextKeys does what editors do with a mapping such as {1: active}.
func withTextKeys(v any) any {
	switch v := v.(type) {
	case map[any]any:
		object := map[string]any{}
		for key, value := range v {
			object[fmt.Sprint(key)] = withTextKeys(value)
		}
		return object
	case map[string]any:
		for key, value := range v {
			v[key] = withTextKeys(value)
		}
	}
	return v
}

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	type section struct {
		Properties           map[string]any
		AdditionalProperties any
	}
	var root struct {
		section
		Definitions map[string]section
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, schemaFile)), &root))
	root.Definitions[""] = root.section
	for name := range sections {
		assert.Equal(t, false, root.Definitions[name].AdditionalProperties, name)
	}
	for name, definition := range root.Definitions {
		assert.ElementsMatch(t, sections[name], sortedKeys(definition.Properties), name)
	}
}

func TestSchemaHasTheLoadersWords(t *testing.T) {
	types := sortedKeys(typeSynonyms)
	for _, name := range model.Types {
		types = append(types, string(name))
	}
	for definition, words := range map[string][]string{
		"type": types, "flag": sortedKeys(truths), "format": slices.Concat(epochFormats, byteFormats),
		"connection/properties/consistency": consistencies,
	} {
		validate := validator(t, "#/definitions/"+definition)
		for _, word := range words {
			assert.NoError(t, validate(strings.ToLower(word)))
			assert.NoError(t, validate(strings.ToUpper(word)))
		}
	}
}

func TestSchemaAndLoaderAcceptTheExamples(t *testing.T) {
	t.Setenv("CRM_PASSWORD", "secret")
	files, err := filepath.Glob("../../examples/*/crosscheck.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	configs := map[string]string{"small": small, manualFile: manualExamples(t)[0]}
	for _, file := range append(files, "testdata/everything.yaml") {
		configs[file] = readFile(t, file)
	}
	validate := validator(t, "")
	for name, text := range configs {
		_, err := Parse(name, []byte(text))
		assert.NoError(t, err, name)
		assert.NoError(t, validate(text), name)
	}
}

func TestSchemaRefusesWrongShapes(t *testing.T) {
	validate := validator(t, "")
	for _, tc := range shapeRefusals {
		assert.Error(t, validate(edit(t, tc.old, tc.replacement)), tc.reason)
	}
}

func manualExamples(t *testing.T) (examples []string) {
	t.Helper()
	for _, m := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, manualFile), -1) {
		examples = append(examples, m[1])
	}
	return examples
}

func TestManualNamesEveryKey(t *testing.T) {
	manual := readFile(t, manualFile) + readFile(t, "../../docs/sources.md")
	for _, keys := range sections {
		for _, key := range keys {
			assert.Regexp(t, "[`{]"+key+"[`:]", manual)
		}
	}
}
