package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

type askFlags struct {
	modelFlags
	files                        []string
	schema, system, conversation string
	resume, image, asJSON        bool
	forkAt                       int
}

func (a *app) askCommand() *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask [PROMPT]...",
		Short: "Ask a model and stream its answer; with no prompt, chat",
		Example: "  agx ask \"Why is the sky blue?\"\n  git diff | agx ask \"Write a commit message\"\n" +
			"  agx ask --file receipt.png --schema receipt.schema.json \"Read this\"\n  agx ask --continue \"Shorter, please\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.ask(cmd.Context(), &f, strings.Join(args, " "))
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "file", "f", nil, "attach a `file` or a URL; may be repeated")
	flags.StringVar(&f.schema, "schema", "", "answer in JSON that fits this schema, a `file` or JSON itself")
	flags.StringVarP(&f.system, "system", "s", "", "system prompt")
	flags.BoolVarP(&f.resume, "continue", "c", false, "continue the latest conversation")
	flags.StringVar(&f.conversation, "conversation", "", "continue the conversation with this `id`")
	flags.IntVar(&f.forkAt, "fork-at", -1, "continue a fork with only the first `n` messages")
	flags.BoolVar(&f.image, "image", false, "generate an image, or edit the attached ones")
	flags.BoolVar(&f.asJSON, "json", false, "print the whole response as JSON")
	flags.Lookup("fork-at").DefValue = "0"                                      // hides the default from the help
	_ = cmd.RegisterFlagCompletionFunc("conversation", a.completeConversations) // the flag exists
	return cmd
}

func (a *app) ask(ctx context.Context, f *askFlags, prompt string) error {
	req, err := a.askRequest(ctx, f)
	if err != nil {
		return err
	}
	chat := prompt == "" && isTerminal(a.stdin)
	if !isTerminal(a.stdin) {
		if prompt, err = a.addPipe(req, prompt); err != nil {
			return err
		}
	}
	if !chat && textx.Blank(prompt) && len(req.Files) == 0 {
		return usageError("give a prompt, or pipe one in")
	}
	client, err := a.connect(ctx, &f.modelFlags, req)
	if err != nil {
		return err
	}
	if chat {
		return a.chat(ctx, client, req)
	}
	if !textx.Blank(prompt) {
		req.Messages = append(req.Messages, agx.User(prompt))
	} else {
		req.Messages = append(req.Messages, agx.Message{Role: agx.RoleUser})
	}
	if f.asJSON {
		req.Stream = false
		return a.printReply(ctx, client, req)
	}
	_, err = a.answer(ctx, client, req)
	return err
}

// addPipe puts piped text before the prompt, and attaches anything else as a file.
func (a *app) addPipe(req *agx.Request, prompt string) (string, error) {
	data, err := readAll(a.stdin)
	if err != nil || len(data) == 0 {
		return prompt, err
	}
	if text, ok := media.AsText(data); ok && media.Sniff(data) == "" {
		return strings.TrimSpace(strings.TrimRight(string(text), "\n") + "\n\n" + prompt), nil
	}
	req.Files = append(req.Files, agx.File{Data: data, Name: "standard input"})
	return prompt, nil
}

func (a *app) askRequest(ctx context.Context, f *askFlags) (*agx.Request, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	req := &agx.Request{Stream: true}
	if req.Files, err = readFiles(f.files); err != nil {
		return nil, err
	}
	if f.system != "" {
		req.Messages = []agx.Message{agx.System(f.system)}
	}
	if req.Schema, err = readSchema(f.schema); err != nil {
		return nil, err
	}
	if f.resume || f.conversation != "" {
		if err := a.pickConversation(ctx, f, req); err != nil {
			return nil, err
		}
	} else if f.forkAt >= 0 {
		return nil, usageError("--fork-at needs --continue or --conversation")
	}
	if req.Model = cmp.Or(req.Model, defaultModel(cfg)); f.image {
		req.Model = "gpt-image-2.6-flare"
	}
	if client, err := cfg.Client(); err == nil {
		if target, _ := client.Resolve(cmp.Or(f.model, req.Model)); f.image || target.Info.Type == agx.TypeImage {
			req.Type = agx.TypeImage
		}
	}
	return req, nil
}

func readFiles(paths []string) ([]agx.File, error) {
	files := make([]agx.File, len(paths))
	for i, path := range paths {
		var err error
		if strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://") {
			files[i].URL = path
		} else if files[i], err = agx.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func readSchema(source string) ([]byte, error) {
	if source == "" {
		return nil, nil
	}
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return []byte(source), nil
	}
	file, err := agx.ReadFile(source)
	return textx.ToUTF8(file.Data), err
}

// pickConversation sets the conversation to continue, and the model that last answered in it.
func (a *app) pickConversation(ctx context.Context, f *askFlags, req *agx.Request) error {
	st, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	if req.Conversation = f.conversation; f.conversation == "" {
		if req.Conversation, err = latestConversation(ctx, st); err != nil {
			return err
		}
	}
	c, err := st.Conversation(ctx, req.Conversation)
	if errors.Is(err, store.ErrNotFound) {
		return usageError("%v", err)
	} else if err != nil {
		return err
	}
	for _, call := range c.Calls {
		if call.Status != agx.StatusFailed && call.Type != agx.TypeTranscription && call.Type != agx.TypeEmbedding {
			req.Model = strings.TrimPrefix(call.Provider+":"+call.Model, ":")
		}
	}
	if f.forkAt >= 0 {
		req.Conversation, err = st.Fork(ctx, c.ID, f.forkAt)
	}
	return err
}

func latestConversation(ctx context.Context, st *store.Store) (string, error) {
	for filter := (store.Filter{}); ; {
		page, err := st.As("").List(ctx, filter)
		if err != nil {
			return "", err
		}
		for _, c := range page.Conversations {
			if c.Length > 0 {
				return c.ID, nil
			}
		}
		if filter.Cursor = page.Next; page.Next == "" {
			return "", usageError("there is no conversation to continue")
		}
	}
}

// answer prints a reply's text and saves its images.
func (a *app) answer(ctx context.Context, client *agx.Client, req *agx.Request) (*agx.Response, error) {
	res, err := a.printText(ctx, client, req)
	if err != nil {
		return nil, err
	}
	if res.Object.Status == agx.StatusIncomplete {
		a.note("warning: the reply is incomplete (%s)", res.Object.StopReason)
	}
	for _, m := range res.Messages {
		for _, part := range m.Content {
			if part.Type == agx.PartImage {
				where, err := saveImage(part)
				if a.say("%s\n", where); err != nil {
					return nil, err
				}
			}
		}
	}
	return res, nil
}

// saveImage writes an image under a name that is free, and returns that name, or the image's address if it has no bytes.
func saveImage(part agx.Part) (string, error) {
	mediaType, data := part.Media()
	if data == nil {
		return part.ImageURL, nil
	}
	for n := 1; ; n++ {
		name := fmt.Sprintf("image-%d.%s", n, cmp.Or(media.Extension(mediaType), "bin"))
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = f.Write(data)
		return name, errors.Join(err, f.Close())
	}
}
