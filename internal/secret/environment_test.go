package secret_test

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/secret"
)

func TestWhatAProgramInherits(t *testing.T) {
	t.Setenv("AGX_STORE", "/srv/runs.db")
	for entry, withheld := range map[string]bool{
		"DATABASE_URL=sqlite:shop.db":                     true,
		"DB_HOST=10.1.2.3":                                true,
		"PGUSER=clerk":                                    true,
		"PGSSLMODE=require":                               true,
		"A=postgresql+psycopg://one.test,two.test/shop":   true,
		"A=mongodb+srv://shop.test":                       true,
		"A=jdbc:oracle:thin:@shop.test:1521":              true,
		"A=amqp://clerk:word@queue.test":                  true,
		"A=https://a.test,https://:word@b.test":           true,
		"A=host=shop.test dbname=shop":                    true,
		"A=Data Source=shop.test;User Id=clerk;Pwd=word;": true,
		"A=clerk:word@tcp(shop.test)/shop":                true,
		"A=/srv/runs.db":                                  true,
		"DB_PATH=/srv/shop.db":                            false,
		"PGDATA=/srv/data":                                false,
		"PWD=/srv":                                        false,
		"SSH_AUTH_SOCK=/run/agent":                        false,
		"HTTPS_PROXY=http://proxy.test:3128":              false,
		"DBUS_SESSION_BUS_ADDRESS=unix:path=/run/bus":     false,
		"A=ssh://git@code.test/shop":                      false,
		"A=http://shop.test:8080/?to=ann@shop.test":       false,
		"A=": false,
	} {
		name, value, _ := strings.Cut(entry, "=")
		check.Equal(t, entry, secret.IsWithheld(name, value), withheld)
	}
}
