package postgres_test

import (
	"net"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store/postgres"
)

func TestErrorNeverQuotesThePassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	server := "postgres://acme:hunter2@" + listener.Addr().String()
	for _, address := range []string{server + "/agx", server + "x/agx", server + "/agx?sslmode=wrong"} {
		if _, err := postgres.Open(t.Context(), address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: the error is %v", address, err)
		}
	}
}
