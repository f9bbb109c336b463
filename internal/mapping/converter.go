package mapping

import (
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// Converter maps lone scalars as an entry would. It is not safe for concurrent use.
type Converter struct {
	walker      Walker
	node        node
	stored, out model.Value
}

// NewConverter returns a Converter to a type. The zone is the side's.
func NewConverter(t model.Type, c *config.Conversions, zone *time.Location) *Converter {
	if c.Zone != "" {
		zone, _ = config.LoadZone(c.Zone) // The config checked it.
	}
	return &Converter{node: node{field: &model.Field{Type: t}, conversions: newConversions(c, zone)}}
}

// Convert returns the mapped value, or an Invalid. It is valid until the next call.
func (c *Converter) Convert(text string) *model.Value {
	c.walker.Reset()
	c.stored = model.Value{Kind: model.Text, B: append(c.stored.B[:0], text...)}
	c.walker.scalar(&c.node, &c.stored, &c.out)
	return &c.out
}
