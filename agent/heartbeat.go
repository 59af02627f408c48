package agent

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

// leaseLost is what the heartbeat reports in place of a length.
const leaseLost = -1

// heartbeat renews the lease, and reports the journal's length when it may have grown.
func (d *driver) heartbeat() (wake <-chan int, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	lengths, stopped := make(chan int, 1), make(chan struct{})
	news, unsubscribe := d.db().Subscribe(controlTopic(d.row.ID), 1)
	go func() {
		defer close(stopped)
		for tick := time.Tick(d.lease / 5); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			case <-news:
			}
			length, err := d.renew(ctx)
			if err != nil { // the next beat tries again
				continue
			}
			if length == leaseLost { // the driver may be held up in a toolset or a hook
				d.stopModels()
			}
			select {
			case <-lengths: // an unread report is out of date
			default:
			}
			lengths <- length
		}
	}()
	return lengths, func() {
		cancel()
		unsubscribe()
		<-stopped
	}
}

func (d *driver) renew(ctx context.Context) (length int, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(d.lease/2, time.Second)) // a dead connection must not cost the lease
	defer cancel()
	err = d.db().Write(ctx, func(tx *storage.Tx) error {
		var renewed bool
		length, renewed = tx.RenewLease(d.row.ID, d.row.Epoch, d.lease)
		if !renewed {
			length = leaseLost
		}
		return nil
	})
	return length, err
}
