package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
)

// The provider and the reverse proxy are this same program, started again with these variables.
const (
	roleVariable   = "AGX_BENCH_ROLE"
	portVariable   = "AGX_BENCH_PORT"
	targetVariable = "AGX_BENCH_TARGET"
)

const (
	roleProvider = "provider"
	roleProxy    = "proxy"
)

// startRole starts this program in a role, with more NAME=value pairs in its environment.
func startRole(ctx context.Context, s *site, role string, env ...string) (*contender, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	env = append(env, roleVariable+"="+role, portVariable+"="+port)
	c := newContender("the "+role, port, providerKey)
	return c, s.launch(ctx, c, s.command(ctx, env, self), healthPath)
}

// serveRole is the other side of startRole. It returns only if it fails.
func serveRole(role string) error {
	address := net.JoinHostPort(loopback, os.Getenv(portVariable))
	switch role {
	case roleProvider:
		return http.ListenAndServe(address, newProvider())
	case roleProxy:
		proxy, err := newReverseProxy(os.Getenv(targetVariable))
		if err != nil {
			return err
		}
		return http.ListenAndServe(address, proxy)
	}
	return fmt.Errorf("%s names no role: %q", roleVariable, role)
}
