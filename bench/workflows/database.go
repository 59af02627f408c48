package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// database is an empty PostgreSQL database of the benchmark's own.
type database struct {
	name, url string
	// server is a connection to another database, so that what it does is not counted as this one's.
	server *pgx.Conn
}

// withDatabase makes a database on a server for as long as use takes.
func withDatabase(ctx context.Context, serverURL string, use func(*database) error) error {
	address, err := url.Parse(serverURL)
	if err != nil || address.Scheme == "" { // the error is not passed on, because it may quote the password
		return errors.New("-postgres needs the postgres:// URL of a server")
	}
	server, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	cleanUp := context.WithoutCancel(ctx)
	defer server.Close(cleanUp)

	name := "agx_bench_" + strings.ToLower(rand.Text())
	if _, err := server.Exec(cleanUp, "CREATE DATABASE "+name); err != nil {
		return err
	}
	address.Path = "/" + name
	err = use(&database{name: name, url: address.String(), server: server})
	_, dropErr := server.Exec(cleanUp, "DROP DATABASE "+name+" WITH (FORCE)")
	return errors.Join(err, dropErr)
}

// checkDurable refuses a server whose commits do not wait for the disk. Neither engine changes these settings.
func (d *database) checkDurable(ctx context.Context) error {
	for _, setting := range []string{"fsync", "synchronous_commit"} {
		var value string
		if err := d.server.QueryRow(context.WithoutCancel(ctx), "SHOW "+setting).Scan(&value); err != nil {
			return err
		}
		if value == "off" {
			return fmt.Errorf("the server has %s off, so no step would be durable", setting)
		}
	}
	return nil
}

// busyTime returns for how long the server has been running the database's statements so far, over all connections.
func (d *database) busyTime(ctx context.Context) (time.Duration, error) {
	const query = "SELECT active_time FROM pg_stat_database WHERE datname = $1"
	var milliseconds float64
	err := d.server.QueryRow(context.WithoutCancel(ctx), query, d.name).Scan(&milliseconds)
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}
