package main

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// reverseProxy is the floor: it checks no key, and reads neither the request nor the reply.
var reverseProxy = peer{name: "httputil.ReverseProxy", start: startReverseProxy}

func startReverseProxy(ctx context.Context, s *site) (*contender, error) {
	return startRole(ctx, s, roleProxy, targetVariable+"="+s.direct.url)
}

// newReverseProxy leaves every setting as it is. A stream of events is then flushed at each write.
func newReverseProxy(target string) (http.Handler, error) {
	address, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the server closes the request's body at the first flush. The provider answers so soon that the
		// transport may still be looking for that body's end, and it then drops the connection in mid-stream.
		_ = http.NewResponseController(w).EnableFullDuplex() // every writer of net/http has it
		proxy.ServeHTTP(w, r)
	}), nil
}
