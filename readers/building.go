package readers

// hugeBytes is the size, as read, from which a record takes tens of megabytes while it is built and mapped.
const hugeBytes = 1 << 20

var buildingHuge = make(chan struct{}, 2)

// Build runs a function that builds and visits records of about so many bytes each, and
// does no I/O. A process has only two huge records in that state at a time.
func Build(bytesEach int, build func()) {
	if bytesEach >= hugeBytes {
		buildingHuge <- struct{}{}
		defer func() { <-buildingHuge }()
	}
	build()
}
