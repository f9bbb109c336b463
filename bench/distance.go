package main

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"crosscheck/bench/internal/delay"
	"crosscheck/bench/internal/measure"
)

func (b *bench) distant(title string, w workload, rounds int) measurement {
	return func(ctx context.Context) ([]line, error) {
		far, err := b.behindProxies(ctx, w, roundTrip)
		if err != nil {
			return nil, err
		}
		near, err := b.behindProxies(ctx, w, 0)
		if err != nil {
			return nil, err
		}
		direct := b.fresh(w)
		if err := b.race(ctx, rounds, far, near, direct); err != nil {
			return nil, err
		}
		return []line{
			timed(far, fmt.Sprintf("%s, %v round trip", title, roundTrip)).atLeast(0.7, timeRatio(direct, far), "loopback rate"),
			timed(near, "- no delay").against(timeRatio(direct, near), "loopback rate"), timed(direct, "- loopback"),
		}, nil
	}
}

// distantKey shows what distance costs a run of any size.
func (b *bench) distantKey(w workload) measurement {
	return func(ctx context.Context) ([]line, error) {
		far, err := b.behindProxies(ctx, w, roundTrip)
		if err == nil {
			err = b.race(ctx, b.Runs, far)
		}
		if err != nil {
			return nil, err
		}
		return []line{timed(far, fmt.Sprintf("one key, %v round trip", roundTrip))}, nil
	}
}

// behindProxies runs a workload with all three servers a round trip away.
func (b *bench) behindProxies(ctx context.Context, w workload, roundTrip time.Duration) (*contender, error) {
	at := b.loader.URLs(w.set)
	proxies := map[string]*delay.Proxy{}
	for _, address := range []*string{&at.MySQL, &at.Cassandra, &at.Store} {
		u, _ := url.Parse(*address) // The options were checked.
		proxy, err := delay.Start(ctx, u.Host, roundTrip)
		if err != nil {
			return nil, err
		}
		u.Host = proxy.Address
		*address, proxies[u.Scheme] = u.String(), proxy
	}
	b.proxied = true

	name := fmt.Sprintf("%s_%d_%v", w.set.Name, b.answer(w).Counts.Selected, roundTrip)
	return b.emptied(b.command(w, name, at).around(func(ctx context.Context, run attempt) (o outcome, err error) {
		for _, proxy := range proxies {
			proxy.Replied.Store(0)
		}
		own, err := measure.Func(func() (err error) {
			o, err = run(ctx)
			return err
		})
		if err != nil {
			return o, err
		}
		o.note = "proxy: " + measure.Duration(own.CPU) + " of CPU"
		return o, noneBypassed(proxies, o.ids)
	})), nil
}

// noneBypassed catches a driver that has found its server's own address, as Cassandra's may.
func noneBypassed(proxies map[string]*delay.Proxy, ids int) error {
	// Every id comes back from the store, and a customer is some hundreds of bytes on either side.
	for scheme, proxy := range proxies {
		perID := int64(100)
		if scheme != "mysql" && scheme != "cassandra" {
			perID = 1
		}
		if replied := proxy.Replied.Load(); replied < perID*int64(ids) {
			return fmt.Errorf("only %d bytes came through the %s proxy for %d ids: it was bypassed", replied, scheme, ids)
		}
	}
	return nil
}
