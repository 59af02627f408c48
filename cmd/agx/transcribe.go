package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
)

func (a *app) transcribeCommand() *cobra.Command {
	var flags modelFlags
	var asJSON bool
	req := agx.Request{Type: agx.TypeTranscription, Model: "gpt-transcribe"}
	cmd := &cobra.Command{
		Use:   "transcribe FILE|-",
		Short: "Print the words in an audio file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.File = (&agx.File{Reader: a.stdin}); args[0] != "-" {
				if *req.File, err = agx.ReadFile(args[0]); err != nil {
					return err
				}
			}
			client, err := a.connect(cmd.Context(), &flags, &req)
			if err != nil {
				return err
			}
			if asJSON || strings.HasSuffix(strings.ToLower(req.ResponseFormat), "_json") {
				return a.printReply(cmd.Context(), client, &req)
			}
			_, err = a.printText(cmd.Context(), client, &req)
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&req.Language, "language", "", "the audio's language, as an ISO 639-1 `code`")
	cmd.Flags().StringVar(&req.Prompt, "prompt", "", "`text` that guides spelling and style")
	cmd.Flags().StringVar(&req.ResponseFormat, "format", "", "json, text, srt, vtt, verbose_json or diarized_json")
	cmd.Flags().BoolVar(&req.Stream, "stream", false, "print the words as they arrive")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the message as JSON")
	return cmd
}

// printText prints a reply's text, as it arrives when the request streams.
func (a *app) printText(ctx context.Context, client *agx.Client, req *agx.Request) (*agx.Response, error) {
	var unwritten error
	last, stop := "", a.progress(waitingForModel)
	if sent := *req; req.Stream {
		sent.StreamCallback = func(ev agx.Event) {
			if ev.Name == agx.TextDelta {
				stop()
				last = ev.Part.Text
				unwritten = cmp.Or(unwritten, a.deliver("%s", last))
			}
		}
		req = &sent
	}
	res, err := client.Do(ctx, req)
	if stop(); err == nil && last == "" {
		last = res.Text()
		unwritten = a.deliver("%s", last)
	}
	if last != "" && !strings.HasSuffix(last, "\n") {
		unwritten = cmp.Or(unwritten, a.deliver("\n"))
	}
	if err == nil {
		a.remark(res)
	}
	return res, cmp.Or(err, unwritten)
}
