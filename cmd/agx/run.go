package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
)

func (a *app) runCommand() *cobra.Command {
	var f clientFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run [FILE|-]",
		Short: "Send a JSON request and print its response",
		Long: `Send a request in AGX's JSON format and print the response. With "stream": true it prints one event a line.

Exits 0 on a reply, 1 when the provider failed, and 2 on bad input.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req, err := a.readRequest(args)
			if err != nil {
				return err
			}
			if dryRun {
				return a.preview(cmd.Context(), req, &f)
			}

			client, err := a.clientFor(cmd.Context(), req, &f)
			if err != nil {
				return err
			}
			return a.sendAndPrintJSON(cmd.Context(), client, req)
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the wire request and send nothing")
	return cmd
}

// preview prints what would be sent to the real provider, even under --simulate, and stores nothing.
func (a *app) preview(ctx context.Context, req *agx.Request, f *clientFlags) error {
	f.simulate = false
	a.recordings = recordings{} // nothing is sent, so nothing is recorded or replayed
	f.noStore = true
	if req.Conversation != "" {
		if err := a.openStoreToRead(ctx); err != nil {
			return err
		}
	}
	client, err := a.clientFor(ctx, req, f)
	if err != nil {
		return err
	}
	return a.printWire(ctx, client, req)
}

func (a *app) printWire(ctx context.Context, client *agx.Client, req *agx.Request) error {
	wire, err := client.Preview(ctx, req)
	if err != nil {
		return err
	}
	a.noteWarnings(wire.Warnings)
	return printJSON(a.stdout, wire)
}

// readRequest reads a request from the file that the arguments name, or from standard input.
func (a *app) readRequest(args []string) (*agx.Request, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	input, err := a.openInput(args, "the request")
	if err != nil {
		return nil, err
	}
	defer input.Close()

	req, err := agx.ParseRequest(input, cfg.Limits)
	if err != nil {
		return nil, err
	}

	folder := "."
	if len(args) > 0 {
		folder = filepath.Dir(args[0])
	}
	if err := loadPaths(req, folder); err != nil {
		return nil, err
	}
	return req, nil
}

// loadPaths is loadPath for each of a request's files.
func loadPaths(req *agx.Request, requestFolder string) error {
	for place, file := range filesByPlace(req) {
		if err := loadPath(file, requestFolder); err != nil {
			return usageError("%s.path: %s", place, agx.AsError(err).Message)
		}
	}
	return nil
}

// filesByPlace returns a request's files, each under its place in the JSON.
func filesByPlace(req *agx.Request) map[string]*agx.File {
	files := map[string]*agx.File{}
	for i := range req.Files {
		files[fmt.Sprintf("files[%d]", i)] = &req.Files[i]
	}
	if req.File != nil {
		files["file"] = req.File
	}
	if req.Image != nil && req.Image.Mask != nil {
		files["image.mask"] = req.Image.Mask
	}
	return files
}

// loadPath gives its bytes to a file that has only a path. The library never does that, since a request may come from
// anyone, but this one is the user's own. A relative path is tried in the request's folder, and then in the working
// one.
func loadPath(file *agx.File, requestFolder string) error {
	if file.Path == "" || file.Data != nil || file.Base64 != "" {
		return nil
	}

	path := file.Path
	besideRequest := filepath.Join(requestFolder, path)
	if !filepath.IsAbs(path) && exists(besideRequest) {
		path = besideRequest
	}
	read, err := agx.ReadFile(path)
	if err != nil {
		return err
	}

	file.Path = ""
	file.Data = read.Data
	file.Name = cmp.Or(file.Name, read.Name)
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
