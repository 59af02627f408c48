package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/dryrun"
	"github.com/agx-framework/agx/store/auto"
	"github.com/agx-framework/agx/store/sqlite"
)

// mistypedServer matches an address with a password that is not written as a URL.
var mistypedServer = regexp.MustCompile(`(?is)(password|pwd)\s*=|:.*@`)

// checkStore neither makes a store nor migrates one. The configuration is nil if it did not load.
func checkStore(ctx context.Context, cfg *config.Config) finding {
	found := finding{Kind: "store"}
	address := os.Getenv("AGX_STORE")
	if cfg != nil {
		address = cfg.Store
	}
	switch {
	case cfg == nil && address == "":
		return found.with(verdictWarning, "its place is unknown until the configuration loads")
	case strings.Contains(address, "://"):
		return checkServer(ctx, address)
	case mistypedServer.MatchString(strings.TrimPrefix(address, filepath.VolumeName(address))):
		return found.with(verdictError, "its address would be taken for a file's name; write it as a postgres:// URL")
	case strings.HasPrefix(address, "~"):
		found.Name = address
		return found.with(verdictWarning, "~ is a folder of that name in the working folder; for your home, write ${HOME}")
	}
	return checkFile(ctx, address)
}

func checkServer(ctx context.Context, address string) finding {
	found := finding{Kind: "store"}
	parsed, err := url.Parse(address)
	if err != nil || hasStrayPassword(parsed) {
		return found.with(verdictError, strayPasswordAdvice)
	}
	found.Name = parsed.Scheme + "://" + parsed.Host + parsed.Path
	return inspectStore(ctx, found, address)
}

const strayPasswordAdvice = "its address is not a valid URL; in a password, write / ? # @ as %2F %3F %23 %40"

// hasStrayPassword reports whether a password seems to have a character that should have been escaped. Pieces of it are
// then in the host and the path, which must not be shown.
func hasStrayPassword(address *url.URL) bool {
	// In user:12/34@host, the user is read as the host.
	couldBeUser := address.User != nil || strings.Contains(address.Host, ":")
	rest := address.Path + loginParameter.ReplaceAllString(address.RawQuery, "") + address.Fragment
	return couldBeUser && strings.Contains(rest, "@")
}

// loginParameter matches the parameters of a query in which an @ is to be expected.
var loginParameter = regexp.MustCompile(`(^|&)(user|password)=[^&]*`)

func checkFile(ctx context.Context, path string) (found finding) {
	found.Kind = "store"
	var err error
	if path == "" {
		path, err = sqlite.DefaultPath()
	}
	if err == nil {
		found.Name, err = filepath.Abs(path)
	}
	if err != nil {
		return found.failedWith(err)
	}

	_, err = os.Stat(found.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if folder := nearestFolder(found.Name); !mayWrite(folder) {
			return found.with(verdictError, "it does not exist, and cannot be made, since "+folder+" is read-only")
		}
		return found.with(verdictOK, "it does not exist yet, and is made at its first use")
	case err != nil:
		return found.failedWith(err)
	}

	found = inspectStore(ctx, found, found.Name)
	isWritable := mayWrite(found.Name) && mayWrite(filepath.Dir(found.Name))
	if found.Status != verdictError && !isWritable {
		return found.with(verdictWarning, "it or its folder is read-only, so nothing new is stored")
	}
	return found
}

// nearestFolder returns the innermost of an absolute path's folders that exists.
func nearestFolder(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// mayWrite holds the superuser to a file's mode too, as the store does.
func mayWrite(path string) bool {
	const writeBits = 0o222
	info, err := os.Stat(path)
	return err == nil && info.Mode()&writeBits != 0 && !isWriteDenied(path)
}

func inspectStore(ctx context.Context, found finding, address string) finding {
	ctx, tables := dryrun.Inspect(ctx)
	st, err := auto.Open(ctx, address)
	if tables.Reached && tables.Version == 0 {
		return found.with(verdictOK, "it has no tables yet, which are made at its first use")
	}
	if err != nil {
		return found.failedWith(err)
	}
	defer st.Close()

	if tables.Version < tables.NewestVersion {
		const format = "it has format %d, and the next command that opens it upgrades it to %d"
		return found.with(verdictWarning, fmt.Sprintf(format, tables.Version, tables.NewestVersion))
	}
	return found.with(verdictOK, fmt.Sprintf("it opens, and has format %d", tables.Version))
}
