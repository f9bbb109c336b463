package config

import "crosscheck/model"

var foldKeys = []string{"by", "history"}

// Fold makes one entity of all the source rows that have one key.
type Fold struct {
	// By orders the rows, oldest first.
	By []FoldOrder `json:"by"`
	// History names the top-level lists that gather a value from each row. Every
	// other field takes its latest value that is not empty.
	History []string `json:"history,omitempty"`
}

// FoldOrder is a top-level field of the model, or else what its Entry reads from a row.
type FoldOrder struct {
	Entry
	Field string `json:"field,omitempty"`
}

func (s sideLoader) fold(n *node, entity *model.Field) *Fold {
	if !s.section(n, foldKeys) {
		return nil
	}
	if s.driver == Cassandra {
		s.fail(n.keyAt, "fold %s", noSQL)
	}
	fold := &Fold{}
	by := n.get("by")
	if !s.staged() { // The records of a file or listing have an order of their own.
		if by = s.require(n, "by"); by.is(listKind) && len(by.items) == 0 {
			s.fail(by.at, "by needs a field or a column")
		}
	}
	for _, item := range s.list(by) {
		order := FoldOrder{Entry: *s.column(item, changedKeys, model.TypeTimestamp)}
		if i := entity.Index(order.From); i >= 0 && item.is(scalarKind) && entity.Fields[i].Type.Scalar() {
			order.Field, order.From = order.From, ""
		}
		fold.By = append(fold.By, order)
	}
	for _, item := range s.list(n.get("history")) {
		name, ok := s.text(item)
		if !ok {
			continue
		}
		if f := s.member(item.at, name, entity); f != nil && f.Type != "" && (f.Type != model.TypeList || !f.Ordered) {
			s.fail(item.at, "%s is a history, so the model must have it as {type: list, of: TYPE, ordered: true}", name)
		}
		fold.History = append(fold.History, name)
	}
	return fold
}
