package sqldb

import (
	"encoding/binary"
	"sync"

	"crosscheck/model"
)

const (
	blockSize = 256 << 10
	word      = 8
)

// A cell is a word with its kind, precision, storage and a count, and then its content.
const (
	asNumbers = iota // The count is Nanos, and a word holds I.
	asBytes          // The count is the length of B.
	asEncoded        // The count is the length of its model.Encode.
)

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// cellStore holds rows at a fraction of their size as Values, and with no pointers for
// the collector to follow. Its blocks never grow, so no row is copied twice.
type cellStore struct {
	blocks  [][]byte // The last is being filled.
	places  []place  // Of each row.
	bytes   int
	scratch []byte
}

type place struct{ block, offset int32 }

// reset gives the blocks to other reads.
func (s *cellStore) reset() {
	for _, block := range s.blocks {
		if cap(block) == blockSize {
			blocks.Put((*[blockSize]byte)(block[:blockSize]))
		}
	}
	clear(s.blocks)
	*s = cellStore{blocks: s.blocks[:0], places: s.places[:0]}
}

func (s *cellStore) rows() int { return len(s.places) }

func storageOf(v *model.Value) int {
	switch {
	case len(v.Items) > 0 || len(v.B) > 0 && v.I != 0:
		return asEncoded
	case len(v.B) > 0:
		return asBytes
	default:
		return asNumbers
	}
}

func (s *cellStore) add(values []model.Value) {
	size := 2 * word * len(values)
	for i := range values {
		v := &values[i]
		if size += len(v.B); storageOf(v) == asEncoded {
			s.scratch = model.Encode(s.scratch[:0], *v)
			size += len(s.scratch)
		}
	}
	block := s.room(size)
	row := *block
	s.places = append(s.places, place{int32(len(s.blocks) - 1), int32(len(row))})
	for i := range values {
		v := &values[i]
		storage, content := storageOf(v), v.B
		head := uint64(v.Kind) | uint64(uint8(v.Prec))<<8 | uint64(storage)<<16
		switch storage {
		case asNumbers:
			row = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(row, head|uint64(v.Nanos)<<32), uint64(v.I))
			continue
		case asEncoded:
			s.scratch = model.Encode(s.scratch[:0], *v)
			content = s.scratch
		}
		row = append(binary.LittleEndian.AppendUint64(row, head|uint64(len(content))<<32), content...)
	}
	s.bytes += len(row) - len(*block) + word
	*block = (*block)[:len(row)]
}

// room returns the last block, once that has so many bytes free.
func (s *cellStore) room(size int) *[]byte {
	switch last := len(s.blocks) - 1; {
	case last >= 0 && cap(s.blocks[last])-len(s.blocks[last]) >= size:
	case size > blockSize:
		s.blocks = append(s.blocks, make([]byte, 0, size))
	default:
		block, _ := blocks.Get().(*[blockSize]byte)
		s.blocks = append(s.blocks, block[:0])
	}
	return &s.blocks[len(s.blocks)-1]
}

// values fills dst with a row's leading cells. They point into the store.
func (s *cellStore) values(dst []model.Value, row int) {
	at := s.places[row]
	rest := s.blocks[at.block][at.offset:]
	for i := range dst {
		head := binary.LittleEndian.Uint64(rest)
		kind, prec, count := model.Kind(head), int8(head>>8), uint32(head>>32)
		switch rest = rest[word:]; uint8(head >> 16) {
		case asNumbers:
			dst[i].SetNumbers(kind, prec, int64(binary.LittleEndian.Uint64(rest)), int32(count))
			count = word
		case asBytes:
			dst[i].SetBytes(kind, prec, rest[:count:count])
		default:
			_, _ = model.Decode(dst[i:i], rest[:count]) // It decodes what add encoded.
		}
		rest = rest[count:]
	}
}
