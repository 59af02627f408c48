package main

import (
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/bench/internal/markdown"
	"github.com/agx-framework/agx/store"
)

// maxCommitRatio bounds the time of durable work, as a multiple of the bare commits that it cannot do without.
const maxCommitRatio = 2

// The store makes checkpoints and indexes words only now and then. A round of this many commits, or of this many runs,
// is long enough to pay its share of both.
const (
	commitsInRound = 256
	runsInRound    = 4
)

// measureRecording takes the cost of recording a call as that of a recorded call, less the same call unrecorded.
func measureRecording(ctx context.Context, r *report, rounds int) error {
	j, want := smallCall(10)
	client, err := responsesProtocol.newAGXClient(&replay{bodies: responsesProtocol.replies(j, want, 0)})
	if err != nil {
		return err
	}
	asking := func(client *agx.Client) task {
		var send call = func(ctx context.Context) (result, error) {
			return agxDo(ctx, client, &agx.Request{Model: openAIModel, Messages: agxMessages(j.turns)})
		}
		return send.expecting("AGX", want)
	}

	return withDisk(ctx, func(d *disk) error {
		recorded := asking(client.With(d.store.Recorder()))
		size, err := d.bytesStoredBy(ctx, recorded)
		if err != nil {
			return err
		}
		costs, err := interleave(ctx, rounds,
			repeat(commitsInRound, recorded),
			repeat(commitsInRound, asking(client)),
			repeat(commitsInRound, d.bareCommit(size)),
		)
		if err != nil {
			return err
		}
		recording := (costs[0].time - costs[1].time) / commitsInRound
		bareCommit := costs[2].time / commitsInRound
		r.addWait("Recording a call in SQLite, against one bare commit", againstBare(recording, bareCommit))
		return nil
	})
}

const (
	stepsInRun = 40
	// commitsInStep is the least that a step with a tool needs: the reply with the tool's start, and then its result.
	commitsInStep = 2
)

// measureStep runs an agent whose every step is a model call and a tool.
func measureStep(ctx context.Context, r *report, rounds int) error {
	return withDisk(ctx, func(d *disk) error {
		run, err := agentRunTask(d.store)
		if err != nil {
			return err
		}
		size, err := d.bytesStoredBy(ctx, run)
		if err != nil {
			return err
		}
		costs, err := interleave(ctx, rounds,
			repeat(runsInRound, run),
			repeat(commitsInRound, d.bareCommit(size/stepsInRun/commitsInStep)),
		)
		if err != nil {
			return err
		}
		step := costs[0].time / runsInRound / stepsInRun
		bareCommit := costs[1].time / commitsInRound
		r.addWait("An agent's step with its model call and tool, against two bare commits",
			againstBare(step, commitsInStep*bareCommit))
		return nil
	})
}

// agentRunTask returns one whole run, in which the model calls a tool at every step but the last.
func agentRunTask(st *store.Store) (task, error) {
	const answer = "Done."
	transport := &replay{}
	for page := range stepsInRun - 1 {
		transport.bodies = append(transport.bodies, lookUpReply(page))
	}
	transport.bodies = append(transport.bodies, []byte(responsesReply(answer)))
	client, err := responsesProtocol.newAGXClient(transport)
	if err != nil {
		return nil, err
	}

	tools := []*agent.Tool{agent.NewTool("look_up", "Reads a page", lookUp)}
	team := &agent.Team{Agents: []*agent.Agent{{Model: openAIModel, Tools: tools}}}
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		run, err := runner.Run(ctx, agent.Input{Prompt: "Read it all."})
		if err != nil {
			return err
		}
		if run.Steps != stepsInRun || run.Answer != answer {
			return fmt.Errorf("the run ended with %+v", run)
		}
		return nil
	}, nil
}

type lookUpArguments struct {
	Page int `json:"page"`
}

func lookUp(context.Context, lookUpArguments) (string, error) {
	return prose(200), nil
}

// lookUpReply is a model's call of the tool, in Responses.
func lookUpReply(page int) []byte {
	const format = `{"id":"resp_1","model":"gpt-5.2","status":"completed",` +
		`"usage":{"input_tokens":90,"output_tokens":9},` +
		`"output":[{"type":"function_call","call_id":"call_%d","name":"look_up","arguments":"{\"page\":%d}"}]}`
	return fmt.Appendf(nil, format, page, page)
}

func repeat(times int, work task) task {
	return func(ctx context.Context) error {
		for range times {
			if err := work(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// againstBare judges the ratio, and shows both times beside it.
func againstBare(ours, bare time.Duration) verdict {
	v := atMost(ratio(ours, bare), maxCommitRatio, markdown.Times)
	v.result = fmt.Sprintf("%s against %s, %s", markdown.Duration(ours), markdown.Duration(bare), v.result)
	return v
}
