package agx

import "context"

// lineUp is one request's way through its model and its fallbacks.
type lineUp struct {
	*dispatch
	// skipped holds the models that were down when their turn came.
	skipped []string
	// pools holds the turns of the pools that have given no answer yet. Their retries come last.
	pools []*poolTurn
	// failures holds those of all the models that were asked so far.
	failures failures
}

// askEachModel tries the request's model and then its fallbacks, until one answers. A model that is down goes to the
// end of the line: it costs no time while another can answer, and no request fails that it would have served.
func (d *dispatch) askEachModel(ctx context.Context, n *normalized) (*Response, *Error) {
	line := lineUp{dispatch: d}
	fallbacks := n.request.Fallback
	model := n.request.Model
	for {
		hasNext := len(fallbacks) > 0
		if res := line.try(ctx, n, model, hasNext); res != nil {
			return res, nil
		}
		if !hasNext || !line.mayGoOn(ctx, n) {
			break
		}
		model = fallbacks[0]
		fallbacks = fallbacks[1:]
	}

	for _, model := range line.skipped {
		if !line.mayGoBack(ctx, n) {
			break
		}
		if res := line.try(ctx, n, model, false); res != nil {
			return res, nil
		}
	}
	for _, turn := range line.pools {
		if !line.mayGoBack(ctx, n) {
			break
		}
		if res := line.retryPool(ctx, n, turn); res != nil {
			return res, nil
		}
	}
	return nil, line.failures.joined(ctx)
}

// try asks one model, unless it is down and may be skipped, or each member of a pool. It returns nil if there is no
// answer.
func (l *lineUp) try(ctx context.Context, n *normalized, model string, maySkip bool) *Response {
	to, pool, err := l.client.routeRequest(ctx, model)
	if err != nil {
		err.Model = model
		l.failures = append(l.failures, err)
		return nil
	}
	if pool != nil {
		l.warnOfNext(l.failures.decisive(), pool.name)
		return l.tryPool(ctx, n, pool)
	}

	retries := l.client.retries
	if maySkip {
		switch to.backend.health.admit(to.name) {
		case admitNobody:
			l.warnOfSkipping(model)
			l.skipped = append(l.skipped, model)
			return nil
		case admitProbe:
			retries = 0
		case admitAll:
		}
	}

	l.warnOfNext(l.failures.decisive(), model)
	res, err := l.ask(ctx, n, to, retries)
	if err != nil {
		l.failures = append(l.failures, err)
	}
	return res
}

// warnOfNext says why a model is being tried. The failure is nil if there was none before it.
func (l *lineUp) warnOfNext(failure *Error, model string) {
	if failure != nil {
		l.warnings.add(WarnFallback, "fallback", "%s failed (%v); %s was tried next", failure.Model, failure, model)
	}
}

func (l *lineUp) warnOfSkipping(model string) {
	l.warnings.add(WarnFallback, "fallback", "%s has been failing, and was skipped for now", model)
}

// mayGoOn reports whether the next fallback should be tried.
func (l *lineUp) mayGoOn(ctx context.Context, n *normalized) bool {
	if len(l.failures) == 0 { // all so far were skipped
		return true
	}
	switch l.failures.decisive().Kind {
	case KindInvalidInput, KindCancelled, KindRefused, KindTruncated, KindStore:
		return false // another model would not help, or should not be shopped for
	}
	return l.mayAskAgain(ctx, n)
}

// mayGoBack reports whether a model that was skipped should be tried after all. What was bad input for a fallback,
// such as its name, need not be for that model.
func (l *lineUp) mayGoBack(ctx context.Context, n *normalized) bool {
	failure := l.failures.decisive()
	return (failure.BeforeSending() && !lacksRecording(failure)) || l.mayGoOn(ctx, n)
}

// mayAskAgain reports whether the caller is still there, and has been shown nothing that cannot be withdrawn.
func (l *lineUp) mayAskAgain(ctx context.Context, n *normalized) bool {
	return ctx.Err() == nil && l.relay.mayRestart(&n.request)
}
