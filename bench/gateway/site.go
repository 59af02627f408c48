package main

import (
	"context"
	"os"
)

// peer is a gateway that AGX is compared with.
type peer struct {
	name  string
	start func(context.Context, *site) (*contender, error)
}

// site holds the processes of one case.
type site struct {
	// folder is their home, and holds their logs.
	folder string
	// direct is the provider itself. The peer is nil if it was left out.
	direct, agx, peer *contender
	processes         []*process
}

// startSite returns once all of a comparison's processes answer. The caller closes it.
func startSite(ctx context.Context, c comparison, opts options) (*site, error) {
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return nil, err
	}
	s := &site{folder: folder}
	if err := s.startContenders(ctx, c, opts); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) startContenders(ctx context.Context, c comparison, opts options) error {
	var err error
	s.direct, err = startRole(ctx, s, roleProvider)
	if err != nil {
		return err
	}
	s.agx, err = startAGX(ctx, s, opts.agx, c.stores)
	if err != nil {
		return err
	}
	if opts.noLiteLLM && c.peer.name == liteLLM.name {
		return nil
	}
	s.peer, err = c.peer.start(ctx, s)
	return err
}

// gateways returns AGX, and then the peer if there is one.
func (s *site) gateways() []*contender {
	if s.peer == nil {
		return []*contender{s.agx}
	}
	return []*contender{s.agx, s.peer}
}

func (s *site) close() {
	for _, p := range s.processes {
		p.kill()
	}
	os.RemoveAll(s.folder)
}
