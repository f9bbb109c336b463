// Package rolling writes records to files that roll at a given size. The files appear
// only once all are complete, and never replace or join those of an earlier export.
package rolling

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	bufferSize = 256 << 10
	// maxFiles keeps the files' numbers to five digits, so that their names sort.
	maxFiles = 99_999
)

// Writer takes one whole record in each Write.
type Writer struct {
	dir, stem, extension string
	maxSize              int64
	header               []byte

	staging string
	names   []string
	file    *os.File
	buffer  *bufio.Writer
	size    int64
}

// Create starts the file at path or, if maxSize is not 0, a series: out.csv stands for
// out-00001.csv and so on. Each starts with header. A file passes maxSize only if a
// single record does. The caller must call Close, also after Commit.
func Create(path string, maxSize int64, header []byte) (*Writer, error) {
	name := filepath.Base(path)
	w := &Writer{dir: filepath.Dir(path), extension: filepath.Ext(name), maxSize: maxSize, header: header}
	w.stem, w.buffer = strings.TrimSuffix(name, w.extension), bufio.NewWriterSize(nil, bufferSize)
	err := w.requireFree()
	if err != nil {
		return nil, err
	}
	if w.staging, err = os.MkdirTemp(w.dir, "."+name+".partial-"); err != nil {
		return nil, err
	}
	if err := w.start(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// requireFree refuses a folder that holds this export's name, numbered or not.
func (w *Writer) requireFree() error {
	entries, err := os.ReadDir(w.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		rest, starts := strings.CutPrefix(entry.Name(), w.stem)
		if number, ends := strings.CutSuffix(rest, w.extension); starts && ends && numbering.MatchString(number) {
			return fmt.Errorf("%s exists: remove the earlier export, or choose another name", filepath.Join(w.dir, entry.Name()))
		}
	}
	return nil
}

var numbering = regexp.MustCompile(`^(-\d{5})?$`)

func (w *Writer) start() (err error) {
	name := w.stem + w.extension
	if w.maxSize > 0 {
		name = fmt.Sprintf("%s-%05d%s", w.stem, len(w.names)+1, w.extension)
	}
	if len(w.names) == maxFiles {
		return fmt.Errorf("that takes more than %d files: choose a larger size", maxFiles)
	}
	if w.file, err = os.Create(filepath.Join(w.staging, name)); err != nil {
		return err
	}
	w.names, w.size = append(w.names, name), int64(len(w.header))
	w.buffer.Reset(w.file)
	_, err = w.buffer.Write(w.header)
	return err
}

func (w *Writer) finish() error {
	return errors.Join(w.buffer.Flush(), w.file.Sync(), w.file.Close())
}

// Write adds a record, which is never split between files.
func (w *Writer) Write(record []byte) (int, error) {
	if w.maxSize > 0 && w.size > int64(len(w.header)) && w.size+int64(len(record)) > w.maxSize {
		if err := w.finish(); err != nil {
			return 0, err
		}
		if err := w.start(); err != nil {
			return 0, err
		}
	}
	w.size += int64(len(record))
	return w.buffer.Write(record)
}

// Commit gives the files their names, and returns their paths in order.
func (w *Writer) Commit() (paths []string, err error) {
	if err := errors.Join(w.finish(), w.requireFree()); err != nil {
		return nil, err
	}
	// Of two exports that race for a name, only one can create its first file.
	claim, err := os.OpenFile(filepath.Join(w.dir, w.names[0]), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_ = claim.Close() // It is empty, and about to be replaced.
	for _, name := range w.names {
		paths = append(paths, filepath.Join(w.dir, name))
		if err := os.Rename(filepath.Join(w.staging, name), paths[len(paths)-1]); err != nil {
			for _, path := range paths {
				_ = os.Remove(path) // The first error says why.
			}
			return nil, err
		}
	}
	return paths, nil
}

// Close discards whatever was not committed.
func (w *Writer) Close() error {
	_ = w.file.Close() // Commit may have closed it.
	return os.RemoveAll(w.staging)
}
