package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
)

// capDollars is high enough that no run reaches it.
const capDollars = "1000000"

// findAGX returns the full path of the binary that was named, or else of one that it builds in a folder.
func findAGX(ctx context.Context, named, folder string) (string, error) {
	if named != "" {
		return filepath.Abs(named)
	}
	binary := filepath.Join(folder, "agx")
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/agx")
	cmd.Dir = ".."
	return binary, runToEnd(cmd)
}

// startAGX makes a key, and runs agx serve with a new store. If it stores calls, the key has a cap.
func startAGX(ctx context.Context, s *site, binary string, stores bool) (*contender, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	env := []string{
		"AGX_STORE=" + filepath.Join(s.folder, "agx.db"),
		"OPENAI_BASE_URL=" + s.direct.url + "/v1", "OPENAI_API_KEY=" + providerKey,
		"ANTHROPIC_BASE_URL=" + s.direct.url, "ANTHROPIC_API_KEY=" + providerKey,
	}
	keyArgs := []string{"keys", "create", "--json"}
	serveArgs := []string{"serve", "--addr", net.JoinHostPort(loopback, port)}
	if stores {
		keyArgs = append(keyArgs, "--cap", capDollars)
	} else {
		serveArgs = append(serveArgs, "--gateway-no-store")
	}

	key, err := createKey(s.command(ctx, env, binary, keyArgs...))
	if err != nil {
		return nil, err
	}
	c := newContender("AGX", port, key)
	return c, s.launch(ctx, c, s.command(ctx, env, binary, serveArgs...), "/readyz")
}

// createKey runs agx keys create, and returns the secret.
func createKey(cmd *exec.Cmd) (string, error) {
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	var key struct{ Secret string }
	err = json.Unmarshal(output, &key)
	return key.Secret, err
}

// checkStored fails unless AGX's store holds every call, or none if storage is off. To lose some would look faster.
func checkStored(ctx context.Context, agx *contender, stores bool) error {
	text, err := agx.fetch(ctx, http.MethodGet, "/api/v1/usage")
	if err != nil {
		return err
	}
	var usage struct{ Total struct{ Calls int } }
	if err := json.Unmarshal(text, &usage); err != nil {
		return fmt.Errorf("reading the usage %s: %w", text, err)
	}
	want := 0
	if stores {
		want = agx.calls
	}
	if usage.Total.Calls != want {
		return fmt.Errorf("AGX's store has %d calls, want %d", usage.Total.Calls, want)
	}
	return nil
}
