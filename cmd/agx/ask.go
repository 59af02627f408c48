package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/textx"
)

// defaultImageModel is the model of --image, unless --model names another.
const defaultImageModel = "gpt-image-2.6-flare"

type askFlags struct {
	clientFlags
	settings
	files                        []string
	schema, system               string
	image, asJSON, dryRun, usage bool

	template string
	params   pairsValue

	toolsFile string
	tools     []string

	continueLatest bool
	conversation   string
	// forkAt is negative for no fork.
	forkAt int
}

func (a *app) askCommand() *cobra.Command {
	f := askFlags{params: pairsValue{}}
	cmd := &cobra.Command{
		Use:   "ask [PROMPT]...",
		Short: "Ask a model and stream its answer; with no prompt, chat",
		Example: `  agx ask "Why is the sky blue?"
  git diff | agx ask "Write a commit message"
  agx ask --file receipt.png --schema receipt.schema.json "Read this"
  agx ask --continue "Shorter, please"
  agx ask --template translate -p language=French < letter.txt
  agx ask --tools team.yaml --tool upload "File this lunch"`,
		RunE: func(cmd *cobra.Command, words []string) error {
			return a.ask(cmd.Context(), &f, strings.Join(words, " "))
		},
	}

	f.clientFlags.register(cmd)
	f.settings.register(cmd)
	addFileFlag(cmd, &f.files)
	addSystemAndSchemaFlags(cmd, &f.system, &f.schema)
	flags := cmd.Flags()
	flags.BoolVar(&f.image, "image", false, "generate an image, or edit the attached ones")
	flags.BoolVar(&f.asJSON, "json", false, "print the whole response as JSON, or with --tools the run")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the wire request, and send and store nothing")
	flags.BoolVar(&f.usage, "usage", false, "print tokens, cost and time on standard error")

	flags.StringVarP(&f.template, "template", "t", "", "use the saved prompt with this `name`")
	completeFlag(cmd, "template", completeTemplates)
	flags.VarP(f.params, "param", "p", "a `name=value` for the template; may be repeated")

	flags.StringVar(&f.toolsFile, "tools", "", "let the model use the tools and MCP servers of this team `file`")
	flags.StringArrayVar(&f.tools, "tool", nil, "use only the tool or server with this `name`; may be repeated")

	flags.BoolVarP(&f.continueLatest, "continue", "c", false, "continue the latest conversation")
	flags.StringVar(&f.conversation, "conversation", "", "continue the conversation with this `id`")
	completeFlag(cmd, "conversation", a.completeConversations)
	flags.IntVar(&f.forkAt, "fork-at", -1, "continue a fork with only the first `n` messages")
	flags.Lookup("fork-at").DefValue = "0" // the help shows no default that is zero
	return cmd
}

// question is what ask has made of its flags and its input.
type question struct {
	// req lacks the system prompt and the user's message.
	req    *agx.Request
	prompt string
	// chatting says that there is no prompt, and lines are to be read from the terminal.
	chatting bool

	// instructions is the system prompt of the conversation's last run, if ask started that. A run keeps it out of the
	// conversation. openRun is that run, if it has not ended.
	instructions string
	openRun      *agent.Run

	// client has no recorder. meter counts its calls, and is nil without --usage.
	client *agx.Client
	meter  *usageMeter
}

func (a *app) ask(ctx context.Context, f *askFlags, words string) error {
	if err := f.checkTools(); err != nil {
		return err
	}
	q, err := a.readQuestion(f, words)
	if err != nil {
		return err
	}
	if err := a.findConversation(ctx, f, q); err != nil {
		return err
	}
	if err := a.findModel(ctx, f, q); err != nil {
		return err
	}
	if f.toolsFile == "" {
		return a.askWithoutRun(ctx, f, q, nil)
	}

	team, err := a.loadAskTeam(f, q)
	if err != nil {
		return err
	}
	if f.dryRun {
		return a.askWithoutRun(ctx, f, q, team.Agents[0])
	}
	return a.askWithTools(ctx, f, q, team)
}

// findModel gives a question its model, and the client that reaches it.
func (a *app) findModel(ctx context.Context, f *askFlags, q *question) (err error) {
	if f.dryRun { // it shows what the real provider would get
		f.simulate = false
	} else if q.openRun != nil && wasSimulated(q.openRun) {
		f.simulate = true
	}
	if err := a.setModelAndType(ctx, q.req, f); err != nil {
		return err
	}
	q.client, err = a.unrecordedClientFor(ctx, q.req, &f.clientFlags)
	if err != nil {
		return err
	}
	if f.usage {
		q.meter = new(usageMeter)
		q.client = q.client.With(q.meter.middleware())
	}
	return f.checkFallbacks(q.client)
}

// askWithoutRun sends each message as one request. The assistant is nil, except in a dry run with tools.
func (a *app) askWithoutRun(ctx context.Context, f *askFlags, q *question, assistant *agent.Agent) (err error) {
	req, client := q.req, q.client
	if assistant == nil && q.instructions != "" && req.Type != agx.TypeImage {
		client = client.With(withInstructions(q.instructions))
	}
	if f.dryRun || f.noStore {
		err = a.inlineConversation(ctx, req)
	} else {
		client, err = a.withRecorder(ctx, client, req)
	}
	if err != nil {
		return err
	}
	if f.dryRun && f.forkAt >= 0 { // no fork was made
		if f.forkAt > len(req.Messages) {
			return usageError("--fork-at: the conversation has only %d messages", len(req.Messages))
		}
		req.Messages = req.Messages[:f.forkAt]
	}

	if assistant != nil {
		a.offerTools(req, assistant)
	} else if f.system != "" {
		req.Messages = append(req.Messages, agx.System(f.system))
	}
	asJSON := f.asJSON && !q.chatting
	req.Stream = !asJSON || assistant != nil

	send := func(ctx context.Context, req *agx.Request) (*agx.Response, error) {
		defer a.noteUsage(q.meter, time.Now())
		switch {
		case f.dryRun:
			return nil, a.printWire(ctx, client, req)
		case asJSON:
			return nil, a.sendAndPrintJSON(ctx, client, req)
		}
		return a.answer(ctx, client, req)
	}
	if q.chatting {
		return a.chat(ctx, send, req)
	}
	req.Messages = append(req.Messages, userMessage(q.prompt))
	_, err = send(ctx, req)
	return err
}

// userMessage returns an empty message for a blank prompt. The request's files are then all that it holds.
func userMessage(prompt string) agx.Message {
	if textx.Blank(prompt) {
		return agx.Message{Role: agx.RoleUser}
	}
	return agx.User(prompt)
}

// setModelAndType says whether a request asks for an image, and gives it the model that it has without --model.
// It leaves that empty if it depends on who has answered in the conversation.
func (a *app) setModelAndType(ctx context.Context, req *agx.Request, f *askFlags) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	cfg.Model = cfg.DefaultModel()

	var last lastTurns
	if req.Conversation != "" && f.model == "" {
		last, err = a.lastTurnsIn(ctx, req.Conversation)
		if err != nil {
			return err
		}
	}
	switch {
	case last.endOnImage(), f.image && last.image != nil:
		req.Type = agx.TypeImage
	case f.image:
		req.Type = agx.TypeImage
		req.Model = defaultImageModel
	case last.text == nil:
		req.Model = cfg.Model
		// A name that does not resolve is reported later, once --provider has had its say.
		if target, _ := resolve(cfg, cmp.Or(f.model, req.Model)); target.Info.Type == agx.TypeImage {
			req.Type = agx.TypeImage
		}
	}
	return nil
}

// answer sends a request, prints the reply's text and saves its images.
func (a *app) answer(ctx context.Context, client *agx.Client, req *agx.Request) (*agx.Response, error) {
	res, err := a.sendAndPrintText(ctx, client, req)
	if err != nil {
		return nil, err
	}
	if res.Object.Status == agx.StatusIncomplete {
		a.note("warning: the reply is incomplete (%s)", res.Object.StopReason)
	}
	if err := a.saveImages(res); err != nil {
		return nil, err
	}
	return res, nil
}
