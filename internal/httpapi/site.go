package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A server with no keys trusts whatever comes from its own machine, and a browser there will send requests for any
// page that the user has open. Such a page has two ways in, and checkSite closes both:
//
//   - It can call localhost. The browser then says where the page is from, in Origin or Sec-Fetch-Site.
//   - It can point its own site's name at loopback, which is called DNS rebinding. The browser then takes the server
//     for part of that site, but the name still shows in Host.
//
// The checks are made with keys too, since Options.SignIn may go by a cookie, which a browser sends unasked.

// WarningsHeader carries a reply's warnings, in a protocol whose body has no place for them. A page may read it.
const WarningsHeader = "Agx-Warnings"

// checkSite refuses a request from another site's page, and lets a page of a listed origin read the reply.
func (x *Exchange) checkSite(rt *Route) error {
	opts := &x.Front.Options
	if !isHostAllowed(x.R, opts.Hosts) {
		return Forbidden("this host name is not allowed; the operator can add it with --allow-host")
	}

	header := x.W.Header()
	header.Add("Vary", "Origin")
	origin := x.R.Header.Get("Origin")
	if origin != "" && isListed(opts.Origins, origin) {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Add("Access-Control-Expose-Headers", "Retry-After, "+ReplayedHeader+", "+WarningsHeader)
		return nil
	}

	// A link or an image has no Origin. One on another site may lead to the viewer, but not to data.
	if hasForeignOrigin(x.R) || (rt.Needs != Public && isFromOtherSite(x.R)) {
		return Forbidden("requests from other sites' pages are not allowed; the operator can add one with --allow-origin")
	}
	return nil
}

// AnswerPreflight tells a browser that a page may send the headers of AGX's own API. Whether that page may call at all
// was settled before the route was called.
func (x *Exchange) AnswerPreflight() {
	x.allowHeaders("Authorization, Content-Type, Idempotency-Key, Last-Event-ID, Traceparent, Tracestate, X-Api-Key")
}

// AnswerPreflightAsAsked is AnswerPreflight, but allows the headers that the browser asks for. The vendors' SDKs send
// many of their own.
func (x *Exchange) AnswerPreflightAsAsked() {
	const asked = "Access-Control-Request-Headers"
	x.W.Header().Add("Vary", asked)
	x.allowHeaders(strings.Join(x.R.Header.Values(asked), ", "))
}

func (x *Exchange) allowHeaders(names string) {
	header := x.W.Header()
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", names)
	header.Set("Access-Control-Max-Age", "600")
	x.ReplyEmpty(http.StatusNoContent)
}

// isHostAllowed checks Host on a connection to loopback. On any other address the server may go by any name.
func isHostAllowed(r *http.Request, hosts []string) bool {
	listener, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !known || !isLoopback(listener.String()) {
		return true
	}
	return isLoopback(r.Host) || isListed(hosts, hostOf(r.Host)) || isListed(hosts, "*")
}

// hasForeignOrigin reports whether a request names a page that is not the server's own.
func hasForeignOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	// The browser's own word is taken first, since a proxy may have rewritten Host.
	if origin == "" || r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return false
	}
	page, err := url.Parse(origin)
	return err != nil || !strings.EqualFold(page.Host, r.Host)
}

// isFromOtherSite goes by what the browser says. To it "same-site" includes another port, which is another program.
func isFromOtherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

// isListed ignores letter case, and a slash at the end of an entry.
func isListed(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return strings.EqualFold(strings.TrimSuffix(entry, "/"), item)
	})
}

// isLoopback takes a name or an IP address, with or without a port.
func isLoopback(address string) bool {
	host := hostOf(address)
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.Unmap().IsLoopback()
}

// hostOf returns an address in lower case, with no port and no brackets.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.ToLower(strings.Trim(address, "[]"))
}
