// Package storetest gives tests an empty store of each kind.
package storetest

import (
	"context"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

// Variable holds the URL of a PostgreSQL server in which tests may create
// databases. Without it they use SQLite alone.
const Variable = "HEARSAY_TEST_POSTGRES"

// Each runs test on an empty store of each kind. location is for store.Open.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres creates a database that lasts as long as the test, and returns its URL.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv(Variable)
	if server == "" {
		t.Skip(Variable + " is not set")
	}
	location, err := url.Parse(server)
	if err != nil {
		t.Fatal(Variable + " is not a URL")
	}
	name := "test_" + store.NewID()
	execute(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	location.Path = "/" + name
	return location.String()
}

func execute(t testing.TB, server, statement string) {
	t.Helper()
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close(ctx)
	if _, err := connection.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
