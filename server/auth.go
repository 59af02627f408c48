package server

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
)

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.ToLower(strings.Trim(address, "[]"))
}

func isLoopback(address string) bool {
	ip, err := netip.ParseAddr(hostOf(address))
	return hostOf(address) == "localhost" || (err == nil && ip.Unmap().IsLoopback())
}

// isLocal leaves out what a proxy on this machine passes on, although that too arrives from loopback.
func isLocal(r *http.Request) bool {
	proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"},
		func(name string) bool { return r.Header.Get(name) != "" })
	return isLoopback(r.RemoteAddr) && isLoopback(r.Host) && !proxied
}

func listed(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(strings.TrimSuffix(entry, "/"), item) })
}

// checkSite keeps out the pages of other sites: directly, and by a name of theirs that they point at loopback.
func (x *exchange) checkSite(rt route) error {
	opts, r := &x.server.opts, x.r
	local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if known && isLoopback(local.String()) && !isLoopback(r.Host) && !listed(opts.Hosts, hostOf(r.Host)) && !listed(opts.Hosts, "*") {
		return forbidden("this host name is not allowed; the operator can add it with --allow-host")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if x.w.Header().Add("Vary", "Origin"); origin != "" && listed(opts.Origins, origin) {
		x.w.Header().Set("Access-Control-Allow-Origin", origin)
		x.w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
		return nil
	}
	from, err := url.Parse(origin)
	foreign := origin != "" && site != "same-origin" && (err != nil || !strings.EqualFold(from.Host, r.Host))
	if foreign || (rt.needs != public && (site == "cross-site" || site == "same-site")) {
		return forbidden("requests from other sites' pages are not allowed; the operator can add one with --allow-origin")
	}
	return nil
}

// answerPreflight is reached only from this site or a listed one.
func (x *exchange) answerPreflight() {
	h := x.w.Header()
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, X-Api-Key")
	h.Set("Access-Control-Max-Age", "600")
	x.writeNothing()
}

func (x *exchange) admit(rt route, inFlight int64) (err error) {
	if inFlight > int64(x.server.opts.MaxConcurrent) {
		return tooBusy("the server is at its limit of concurrent requests")
	}
	if x.key, err = x.identify(); err != nil {
		return err
	}
	if rt.needs != anyKey && !x.key.Has(rt.needs) {
		return forbidden("this API key lacks the scope " + rt.needs)
	}
	x.ctx = access.WithKeyID(x.ctx, x.key.ID)
	if rt.needs != access.ScopeCall || rt.pattern == cancelRoute || x.key.PerMinute == 0 {
		return nil
	}
	limiter, _ := x.server.rates.LoadOrStore(x.key.ID, rate.NewLimiter(rate.Limit(x.key.PerMinute)/60, x.key.PerMinute))
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return &agx.Error{
		Kind: agx.KindRateLimit, Code: access.Code, Message: "this API key is over its rate limit",
		Retryable: true, RetryAfter: time.Minute / time.Duration(x.key.PerMinute),
	}
}

// localUser is the caller on a server with no keys.
var localUser = &access.Key{Scopes: []string{access.ScopeAdmin}}

func (x *exchange) identify() (*access.Key, error) {
	s := x.server
	refuse := func(message string) error { return &agx.Error{Kind: agx.KindAuthentication, Message: message} }
	if s.opts.Owner != nil {
		owner, err := s.opts.Owner(x.r)
		if err != nil {
			return nil, refuse(err.Error())
		}
		if !access.ValidOwner(owner) { // a missing header must not become an owner that all such callers share
			return nil, refuse("the caller is not signed in")
		}
		return &access.Key{Owner: owner, Scopes: []string{access.ScopeCall, access.ScopeApprove}}, nil
	}
	if required, err := s.keysRequired(x); err != nil {
		return nil, err
	} else if !required && isLocal(x.r) {
		return localUser, nil
	}
	scheme, bearer, _ := strings.Cut(x.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	secret := strings.TrimSpace(cmp.Or(bearer, x.r.Header.Get("X-Api-Key")))
	if secret == "" {
		return nil, refuse("send an API key as Authorization: Bearer KEY; agx keys create makes one")
	}
	key, err := access.Authenticate(x.ctx, s.db, secret)
	if err == nil && key == nil {
		err = refuse("the API key is unknown or revoked")
	}
	return key, err
}

// keysRequired stays true once it is: revoking the last key must not open the server.
func (s *Server) keysRequired(x *exchange) (bool, error) {
	if s.hasKeys.Load() {
		return true, nil
	}
	found, err := access.Any(x.ctx, s.db)
	if found {
		s.hasKeys.Store(true)
	}
	return found, err
}
