package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	liteLLMVersion = "1.108.22"
	// liteLLMKey is its master key, the only kind that it has without a database.
	liteLLMKey = "sk-bench-0f6c1d9a7b3e4c58a2d7e1b4c9f03a65"
)

var liteLLM = peer{name: "LiteLLM " + liteLLMVersion, start: startLiteLLM}

// liteLLMEnvironment follows its page on production. The LOCAL variables keep it from downloading when it starts.
var liteLLMEnvironment = []string{
	"LITELLM_MASTER_KEY=" + liteLLMKey,
	"LITELLM_MODE=PRODUCTION",
	"LITELLM_LOG=ERROR",
	"LITELLM_TELEMETRY_DISABLED=true",
	"LITELLM_LOCAL_MODEL_COST_MAP=True",
	"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
	"LITELLM_LOCAL_AUTOROUTER_PRESETS=True",
	"LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_POLICY_TEMPLATES=True",
}

// liteLLMModel is an entry of its model_list.
const liteLLMModel = `  - model_name: %q
    litellm_params: {model: %q, api_base: %q, api_key: %q}
`

func liteLLMConfig(providerURL string) string {
	return "model_list:\n" +
		fmt.Sprintf(liteLLMModel, chat.alias(), "openai/"+chat.model, providerURL+"/v1", providerKey) +
		fmt.Sprintf(liteLLMModel, messages.alias(), "anthropic/"+messages.model, providerURL, providerKey)
}

// startLiteLLM runs one worker. More would not speed up one call at a time, and would each add their memory.
func startLiteLLM(ctx context.Context, s *site) (*contender, error) {
	program, err := installLiteLLM(ctx)
	if err != nil {
		return nil, err
	}
	config := filepath.Join(s.folder, "litellm.yaml")
	if err := os.WriteFile(config, []byte(liteLLMConfig(s.direct.url)), 0o600); err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	args := []string{"--config", config, "--host", loopback, "--port", port, "--num_workers", "1"}
	c := newContender("LiteLLM", port, liteLLMKey)
	return c, s.launch(ctx, c, s.command(ctx, liteLLMEnvironment, program, args...), "/health/liveliness")
}

// installLiteLLM makes a virtual environment in the user's cache, unless one was made to its end before. It returns
// the program's path.
func installLiteLLM(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "agx", "bench", "litellm-"+liteLLMVersion)
	program := filepath.Join(folder, "bin", "litellm")
	finished := filepath.Join(folder, ".installed")
	if _, err := os.Stat(finished); err == nil {
		return program, nil
	}

	log.Print("installing LiteLLM in ", folder)
	if err := runToEnd(exec.CommandContext(ctx, "python3", "-m", "venv", folder)); err != nil {
		return "", err
	}
	pip := filepath.Join(folder, "bin", "pip")
	if err := runToEnd(exec.CommandContext(ctx, pip, "install", "litellm[proxy]=="+liteLLMVersion)); err != nil {
		return "", err
	}
	return program, os.WriteFile(finished, nil, 0o600)
}
