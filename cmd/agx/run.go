package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
)

func (a *app) runCommand() *cobra.Command {
	var flags modelFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run [FILE|-]",
		Short: "Send a JSON request and print its response",
		Long: "Send a request in AGX's JSON format and print the response. With \"stream\": true it prints one event a line.\n\n" +
			"Exits 0 on a reply, 1 when the provider failed, and 2 on bad input.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), args, &flags, dryRun) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the wire request and send nothing")
	return cmd
}

func (a *app) run(ctx context.Context, args []string, flags *modelFlags, dryRun bool) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	input, err := a.openInput(args, "the request")
	if err != nil {
		return err
	}
	defer input.Close()
	req, err := agx.ParseRequest(input, cfg.Limits)
	if err != nil {
		return err
	}
	if err := readPaths(req, args); err != nil {
		return err
	}
	flags.simulate, flags.noStore = flags.simulate && !dryRun, flags.noStore || dryRun
	client, err := a.connect(ctx, flags, req)
	if err != nil {
		return err
	}
	if dryRun {
		wire, err := client.Preview(ctx, req)
		if err != nil {
			return err
		}
		a.warn(wire.Warnings)
		return printJSON(a.stdout, wire)
	}
	return a.printReply(ctx, client, req)
}

// readPaths reads the files that a request names, from beside the request or else from the working folder.
func readPaths(req *agx.Request, args []string) error {
	files := map[string]*agx.File{"file": req.File}
	for i := range req.Files {
		files[fmt.Sprintf("files[%d]", i)] = &req.Files[i]
	}
	if req.Image != nil {
		files["image.mask"] = req.Image.Mask
	}
	for place, f := range files {
		if f == nil || f.Path == "" || f.Data != nil || f.Base64 != "" {
			continue
		}
		path := f.Path
		if len(args) > 0 && !filepath.IsAbs(path) {
			if beside := filepath.Join(filepath.Dir(args[0]), path); exists(beside) {
				path = beside
			}
		}
		read, err := agx.ReadFile(path)
		if err != nil {
			return usageError("%s.path: %s", place, agx.AsError(err).Message)
		}
		if f.Data, f.Path = read.Data, ""; f.Name == "" {
			f.Name = read.Name
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// printReply prints a response as JSON, or its events as they arrive.
func (a *app) printReply(ctx context.Context, client *agx.Client, req *agx.Request) error {
	if !req.Stream {
		stop := a.progress(waitingForModel)
		res, err := client.Do(ctx, req)
		if stop(); err != nil {
			return err
		}
		if a.remark(res); res.Type == agx.TypeEmbedding {
			return printLine(a.stdout, res)
		}
		return printJSON(a.stdout, res)
	}
	for ev, err := range client.Stream(ctx, req) {
		if err != nil && ev.Error.BeforeSending() {
			return err
		}
		if failed := printLine(a.stdout, ev); failed != nil {
			return failed
		}
		if err != nil {
			return err
		}
		if ev.Name == agx.StreamCompleted {
			a.remark(ev.Response)
		}
	}
	return nil
}

// remark puts on standard error what a person should know, and what a transcription's JSON has no place for.
func (a *app) remark(res *agx.Response) {
	a.warn(res.Warnings)
	if res.Type == agx.TypeTranscription && !res.Warned(agx.WarnUsageMissing) {
		a.note("usage: %d tokens in, %d out, %g seconds of audio, cost %s",
			res.Usage.PromptTokens(), res.Usage.OutputTokens, res.Billing.AudioSeconds, costText(res.Cost))
	}
}

func costText(cost *agx.Cost) string {
	if cost == nil {
		return "unknown"
	}
	return "$" + cost.USD.String()
}
