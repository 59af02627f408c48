package secret

import (
	"os"
	"slices"
	"strings"
)

// storeVariable holds the store's address, which may be a file's path.
const storeVariable = "AGX_STORE"

var (
	// postgresPrefixes begin the variables that PostgreSQL's clients connect by.
	postgresPrefixes = []string{"PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGPASS", "PGSERVICE", "PGSSL", "PGOPTIONS"}
	// databases are the words for one in a variable's name, and in a URL's scheme.
	databases = []string{
		"DATABASE", "DB", "PG", "POSTGRES", "POSTGRESQL", "COCKROACHDB", "MYSQL", "MARIADB", "MSSQL", "SQLSERVER",
		"ORACLE", "SQLITE", "LIBSQL", "MONGO", "MONGODB", "REDIS", "REDISS", "VALKEY", "CLICKHOUSE", "JDBC",
	}
	addressWords = []string{"URL", "URI", "DSN", "HOST", "HOSTNAME", "ADDR", "ADDRESS", "CONNECTION"}
)

// IsWithheld reports whether a program that this process starts must not inherit a variable: it has a secret's name,
// it leads to a database, or it holds a URL with a password.
func IsWithheld(name, value string) bool {
	if IsName(name) || isDatabaseName(name) || isDatabaseAddress(value) {
		return true
	}
	for login := range loginsIn(value) {
		if login.password != "" {
			return true
		}
	}
	return value != "" && value == os.Getenv(storeVariable)
}

// isDatabaseName takes names such as DATABASE_URL, DB_HOST and PGUSER.
func isDatabaseName(name string) bool {
	if slices.ContainsFunc(postgresPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return true
	}
	parts := wordsOf(name)
	return hasAny(parts, databases...) && hasAny(parts, addressWords...)
}

// isDatabaseAddress takes a database's URL, and the forms of DSN that are not URLs.
func isDatabaseAddress(value string) bool {
	scheme, _, isURL := strings.Cut(value, "://")
	if isURL && !strings.ContainsAny(scheme, " /") && hasAny(wordsOf(scheme), databases...) {
		return true
	}
	if strings.HasPrefix(value, "jdbc:") || strings.Contains(value, "@tcp(") || strings.Contains(value, "@unix(") {
		return true
	}

	keywords := keywordsOf(value)
	namesServer := hasAny(keywords, "HOST", "HOSTADDR", "SERVER", "SOURCE")
	namesDatabase := hasAny(keywords, "DBNAME", "DATABASE", "CATALOG")
	return hasAny(keywords, "PASSWORD", "PWD") || (namesDatabase && len(keywords) > 1) ||
		(namesServer && hasAny(keywords, "USER", "SSLMODE"))
}

// keywordsOf returns, in upper case, the keywords of a DSN such as "host=a dbname=b" or "Data Source=a;Pwd=b".
func keywordsOf(value string) []string {
	var keywords []string
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ;:", r) }) {
		if keyword, _, ok := strings.Cut(field, "="); ok {
			keywords = append(keywords, strings.ToUpper(keyword))
		}
	}
	return keywords
}

func hasAny(list []string, wanted ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
}
