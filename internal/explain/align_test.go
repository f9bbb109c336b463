package explain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/model"
)

func TestMarksOnlyTheElementThatChanged(t *testing.T) {
	element := &model.Field{Type: model.TypeObject, Fields: []*model.Field{{Name: "id", Type: model.TypeInt}, {Name: "size", Type: model.TypeInt}}}
	list := &model.Field{Type: model.TypeList, Of: element, Match: []string{"id"}}
	rapid.Check(t, func(t *rapid.T) {
		var source []model.Value
		for id, size := range rapid.SliceOfN(rapid.Int64Range(0, 2), 1, 8).Draw(t, "sizes") {
			source = append(source, model.Value{Kind: model.Object, Items: []model.Value{model.IntOf(int64(id)), model.IntOf(size)}})
		}
		target := rapid.Permutation(source).Draw(t, "target")
		id := target[0].Items[0]
		target[0].Items = []model.Value{id, model.IntOf(9)}

		var v View
		v.align(list, "parts", &model.Value{Kind: model.List, Items: source}, &model.Value{Kind: model.List, Items: target})
		require.Len(t, v.Fields, 2*len(source))
		marked := slices.DeleteFunc(v.Fields, func(f Field) bool { return !f.Differs })
		require.Len(t, marked, 1)
		require.Equal(t, "parts[id="+id.String()+"].size", marked[0].Path)
	})
}
