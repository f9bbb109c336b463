package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/model"
)

func paths(differences []Difference) (all []string) {
	for _, d := range differences {
		all = append(all, d.Path)
	}
	return all
}

func TestEqualIsSymmetricAndMeansNoDifference(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c, a, b := drawEntities(t)
		found := paths(c.Diff(&a, &b))
		require.Equal(t, len(found) == 0, c.Equal(&a, &b))
		require.Equal(t, len(found) == 0, c.Equal(&b, &a))
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(found))), len(found), "no two differences share a path")
	})
}

func TestFingerprintsThatAgreeMeanEqual(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c, a, b := drawEntities(t)
		var all []int
		for _, r := range c.rules {
			if r.Type.Scalar() {
				all = append(all, r.id)
			}
		}
		shuffled := vary(t, c.root.Field, a, 0)
		for _, loose := range [][]int{nil, all, c.Loose(nil, &a, &b)} {
			f := c.Fingerprinter(1, loose)
			x, _ := f.Append(nil, &a)
			y, _ := f.Append(nil, &b)
			require.True(t, !c.Agree(x, y) || c.Equal(&a, &b))
			z, _ := f.Append(nil, &shuffled)
			require.True(t, loose != nil || c.Agree(x, z), "the order of a list must not count")
		}
	})
}

func TestDifferencesDoNotDependOnTheOrderOfLists(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c, a, b := drawEntities(t)
		x, y := vary(t, c.root.Field, a, 0), vary(t, c.root.Field, b, 0)
		require.Equal(t, paths(c.Diff(&a, &b)), paths(c.Diff(&x, &y)))
	})
}

// mostPairs tries every way to pair a's elements with those of b that are not taken.
func mostPairs(r *rule, a, b []model.Value, taken int, known map[[2]int]int) int {
	most, found := known[[2]int{len(a), taken}]
	if found || len(a) == 0 {
		return most
	}
	most = mostPairs(r, a[1:], b, taken, known)
	for j := range b {
		if taken&(1<<j) == 0 && r.equal(&a[0], &b[j]) {
			most = max(most, 1+mostPairs(r, a[1:], b, taken|1<<j, known))
		}
	}
	known[[2]int{len(a), taken}] = most
	return most
}

func TestPairingFindsAsManyPairsAsBruteForce(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		r := New(&model.Model{Fields: drawFields(t, 0)}, nil).root
		element := rapid.Custom(func(t *rapid.T) model.Value { return drawValue(t, r.Field) })
		a, b := rapid.SliceOfN(element, 6, 14).Draw(t, "a"), rapid.SliceOfN(element, 6, 10).Draw(t, "b")
		taken := map[int]bool{}
		for i, j := range r.pair(a, b) {
			if j != unpaired {
				require.True(t, !taken[j] && r.equal(&a[i], &b[j]))
				taken[j] = true
			}
		}
		require.Len(t, taken, mostPairs(r, a, b, 0, map[[2]int]int{}))
	})
}

func TestSiftingLongListsKeepsEveryDifference(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		of := &model.Field{Type: model.TypeObject, Fields: drawFields(t, 0)}
		list := &model.Field{Name: "list", Type: model.TypeList, Of: of}
		if rapid.Bool().Draw(t, "match") {
			list.Match = []string{of.Fields[0].Name}
		}
		c := New(&model.Model{Fields: []*model.Field{list}}, nil)
		r := c.root.fields[0]
		a := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) model.Value { return drawValue(t, of) }), longList+1, 2*longList).Draw(t, "a")
		b := rapid.Permutation(a).Draw(t, "b")[rapid.IntRange(0, 1).Draw(t, "dropped"):]
		for i := range rapid.IntRange(0, 3).Draw(t, "changed") {
			b[i] = vary(t, of, b[i], 2)
		}
		alone := func(a, b []model.Value) int {
			return len(slices.DeleteFunc(r.of.pair(a, b), func(j int) bool { return j != unpaired }))
		}
		x, y := r.sift(a, b)
		require.Equal(t, alone(a, b), alone(x, y))
		require.Equal(t, alone(b, a), alone(y, x))
		require.Equal(t, alone(a, b)+alone(b, a) == 0, r.equalLists(a, b))

		// An ordinal counts an element's namesakes, so those stay or go together.
		d := differ{Comparer: c}
		kept, all := map[string]int{}, map[string]int{}
		for i := range x {
			kept[d.elementLabel(r, &x[i])]++
		}
		for i := range a {
			all[d.elementLabel(r, &a[i])]++
		}
		for label, count := range kept {
			require.Equal(t, all[label], count, label)
		}
	})
}

func object(fields ...model.Value) model.Value { return model.Value{Kind: model.Object, Items: fields} }

// Quadratic work on these lists would outlast the test's timeout, or use up the budget and leave elements unpaired.
func TestLongListsPairExactly(t *testing.T) {
	t.Parallel()
	const length = 100_000
	for name, c := range map[string]struct {
		match []string
		want  int
		// element returns a side's element.
		element func(side, i int) model.Value
	}{
		"exact":                {nil, 2, func(_, i int) model.Value { return object(instant(int64(i), 0, 0), model.IntOf(0)) }},
		"all the same":         {nil, 2, func(int, int) model.Value { return object(instant(0, 0, 0), model.IntOf(0)) }},
		"one value to pair by": {[]string{"at"}, 1, func(_, i int) model.Value { return object(instant(0, 0, 0), model.IntOf(int64(i))) }},
		"two lenient fields": {nil, 2, func(side, i int) model.Value {
			value := strconv.Itoa(i*7919%10_007) + ".1"
			if side == 0 {
				return object(instant(int64(i+5)/10, 0, 0), number(value, 32))
			}
			return object(instant(int64(i/10), int32(i%10*100), 3), number(value, 64))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			of := &model.Field{Type: model.TypeObject, Fields: []*model.Field{{Name: "at", Type: model.TypeTimestamp}, {Name: "value", Type: model.TypeFloat}}}
			comparer := New(&model.Model{Fields: []*model.Field{{Name: "readings", Type: model.TypeList, Of: of, Match: c.match}}}, nil)
			var sides [2]model.Value
			for side := range sides {
				items := make([]model.Value, length)
				for n, i := range rand.New(rand.NewPCG(1, uint64(side))).Perm(length) {
					items[n] = c.element(side, i)
				}
				sides[side] = object(model.Value{Kind: model.List, Items: items})
			}
			require.True(t, comparer.Equal(&sides[0], &sides[1]))
			sides[1].Items[0].Items[7].Items[1] = model.IntOf(-5)
			require.Len(t, comparer.Diff(&sides[0], &sides[1]), c.want)
		})
	}
}

func TestNearMisses(t *testing.T) {
	t.Parallel()
	broken := model.InvalidOf("why")
	for name, c := range map[string]struct {
		field model.Field
		a, b  model.Value
	}{
		"bytes that are no UTF-8, without case": {model.Field{Type: model.TypeText, IgnoreCase: true}, model.TextOf("\xfe"), model.TextOf("\xff")},
		"too large for a float, and infinity":   {model.Field{Type: model.TypeFloat}, number("1e300", 0), number("Infinity", 32)},
		"NaN within a tolerance":                {model.Field{Type: model.TypeFloat, Tolerance: "1e9"}, number("NaN", 64), number("0", 64)},
		"a time and its negative":               {model.Field{Type: model.TypeTime}, model.Value{Kind: model.Time, I: 1e9}, model.Value{Kind: model.Time, I: -7e8, Prec: 3}},
		"two invalid values":                    {model.Field{Type: model.TypeInt}, broken, broken},
	} {
		c.field.Name = "f"
		comparer, a, b := New(&model.Model{Fields: []*model.Field{&c.field}}, nil), object(c.a), object(c.b)
		assert.Equal(t, []string{"f"}, paths(comparer.Diff(&a, &b)), name)
		_, valid := comparer.Fingerprinter(1, nil).Append(nil, &a)
		assert.Equal(t, c.a.Kind != model.Invalid, valid, name)
	}
}

func TestFingerprintsCarryNoMaskedValue(t *testing.T) {
	t.Parallel()
	c := New(&model.Model{Fields: []*model.Field{{Name: "salary", Type: model.TypeFloat, Mask: true}}}, nil)
	a, b := object(number("0.1", 32)), object(number("0.10000000149011612", 64))
	fingerprint, _ := c.Fingerprinter(1, c.Loose(nil, &a, &b)).Append(nil, &a)
	assert.Len(t, fingerprint, SumSize)
}
