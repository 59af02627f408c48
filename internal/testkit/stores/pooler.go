package stores

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// Pooler puts a PgBouncer in transaction mode before a PostgreSQL store until the test ends, and returns the store's
// address through it. Settings are further lines of its configuration. Without the program the test is skipped.
func Pooler(t testing.TB, address string, settings ...string) string {
	t.Helper()
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		testkit.SkipOutsideCI(t, "poolers are not tested: install pgbouncer")
	}

	through, err := url.Parse(address)
	check.NoError(t, err)
	through.Host = freeHost(t)
	pooler := exec.Command(program, writePoolerConfig(t, address, through.Port(), settings))
	check.NoError(t, pooler.Start())
	t.Cleanup(func() {
		check.NoError(t, pooler.Process.Kill())
		_ = pooler.Wait() // it only says that it was killed
	})

	awaitListener(t, through.Host)
	return WithParameter(t, through.String(), "sslmode", "disable")
}

// WithParameter returns a PostgreSQL address in which a parameter has a value.
func WithParameter(t testing.TB, address, name, value string) string {
	t.Helper()
	parsed, err := url.Parse(address)
	check.NoError(t, err)
	query := parsed.Query()
	query.Set(name, value)
	parsed.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return parsed.String()
}

func writePoolerConfig(t testing.TB, address, port string, settings []string) (path string) {
	server, err := pgconn.ParseConfig(address)
	check.NoError(t, err)
	database := fmt.Sprintf("* = host=%s port=%d user=%s", server.Host, server.Port, server.User)
	if server.Password != "" {
		database += " password=" + server.Password
	}
	lines := []string{
		"[databases]", database,
		"[pgbouncer]", "listen_addr = 127.0.0.1", "listen_port = " + port, "unix_socket_dir =",
		"auth_type = any", "pool_mode = transaction",
	}
	if os.Getuid() == 0 { // it refuses to run as root
		lines = append(lines, "user = nobody")
	}

	path = filepath.Join(t.TempDir(), "pgbouncer.ini")
	check.NoError(t, os.WriteFile(path, []byte(strings.Join(append(lines, settings...), "\n")+"\n"), 0o600))
	return path
}

func freeHost(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func awaitListener(t testing.TB, host string) {
	giveUp := time.Now().Add(time.Minute)
	for {
		conn, err := net.Dial("tcp", host)
		if err == nil {
			conn.Close()
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("the pooler did not start: %v", err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
