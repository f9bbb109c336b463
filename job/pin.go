package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/readers/feed"
	"crosscheck/readers/file"
	"crosscheck/readers/httpjson"
	"crosscheck/readers/staged"
)

// pin stages a check's file or listing, and returns a check that reads the copy. It
// returns any other check as it is.
func (d *Databases) pin(ctx context.Context, check *config.Check) (*config.Check, error) {
	declared := check.Source.Feed
	if declared == nil {
		return check, nil
	}
	s, err := d.stateStore(ctx)
	if err != nil {
		return nil, err
	}
	var source feed.Source = file.New(declared)
	if connection := d.connection(check.Source.Connection); connection.API != nil {
		source = httpjson.New(connection, declared)
	}
	began := time.Now()
	pinned, loaded, err := staged.Pin(ctx, s, check, source)
	if _, located := errors.AsType[config.Problems](err); located {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", check.Source.Table, err)
	}
	if loaded > 0 && d.Log != nil {
		d.Log.Info("staged", "source", check.Source.Table, "records", loaded, "took", time.Since(began).Round(time.Millisecond))
	}
	return pinned, nil
}

// copyTime returns the latest moment that a feed about to be read can show: for a file,
// when it was written, however long ago. It returns zero for no feed.
func copyTime(declared *config.Feed) time.Time {
	if declared == nil {
		return time.Time{}
	}
	now := time.Now()
	// A listing has no file, and pin reports one that cannot be read.
	if info, err := os.Stat(declared.File); err == nil && info.ModTime().Before(now) {
		return info.ModTime()
	}
	return now
}

func (d *Databases) stateStore(ctx context.Context) (*store.Store, error) {
	d.storeMu.Lock()
	defer d.storeMu.Unlock()
	switch {
	case d.store != nil:
		return d.store, nil
	case d.OpenStore == nil:
		return nil, errors.New("a file or an HTTP source needs the store")
	default:
		return d.OpenStore(ctx)
	}
}
