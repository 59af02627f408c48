package main

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/replay"
)

// replayedMark names the value with which a run or a batch remembers that it was started with --replay. Such a one has
// simulatedMark too, which keeps it from the providers. Stored runs have it, so the name cannot change.
const replayedMark = "agx_replayed"

// recordings is what --record and --replay have asked for. The zero value is neither.
type recordings struct {
	recordDir, replayDir string
	player               *http.Client
	// real and simulated are made when they are first needed. A command may make several clients, and their repeats must
	// be counted together.
	real, simulated *replay.Recorder
}

func addRecordingFlags(cmd *cobra.Command) {
	cmd.Flags().String("record", "", "save the exchanges with providers in this `folder`")
	cmd.Flags().String("replay", "", "answer from the recordings in this `folder`, with no key and no network")
	_ = cmd.MarkFlagDirname("record") // it fails only for a flag that does not exist
	_ = cmd.MarkFlagDirname("replay")
}

type recordingsKey struct{}

// recordingsOf returns those that open has given to a command.
func recordingsOf(cmd *cobra.Command) *recordings {
	if r, ok := cmd.Context().Value(recordingsKey{}).(*recordings); ok {
		return r
	}
	return new(recordings)
}

// open reads the flags before the command runs, so that a wrong folder is reported before anything has been stored.
func (r *recordings) open(cmd *cobra.Command) error {
	cmd.SetContext(context.WithValue(cmd.Context(), recordingsKey{}, r))
	flags := cmd.Flags()
	r.recordDir, _ = flags.GetString("record") // a command that lacks the flag has no folder
	r.replayDir, _ = flags.GetString("replay")
	simulates, _ := flags.GetBool("simulate")

	var err error
	switch {
	case flags.Changed("record") && flags.Changed("replay"):
		err = usageError("give --record or --replay, not both")
	case flags.Changed("record") && r.recordDir == "":
		err = usageError("--record is empty")
	case flags.Changed("replay") && r.replayDir == "": // a script's unset variable must not lead to a provider
		err = usageError("--replay is empty")
	case r.replays() && simulates:
		err = usageError("give --simulate or --replay, not both")
	case r.replays():
		r.player, err = replay.Open(r.replayDir)
	}
	return err
}

func (r *recordings) replays() bool { return r.replayDir != "" }
func (r *recordings) inUse() bool   { return r.replays() || r.recordDir != "" }

// connect gives a configuration its way to the models: the recordings, or else the simulator, at the pace of so long
// between events, or else the providers. It may be called more than once.
func (r *recordings) connect(cfg *config.Config, isSimulated bool, pace time.Duration) error {
	if r.replays() {
		cfg.HTTPClient = r.player
		return nil
	}
	recorder := &r.real
	if isSimulated {
		simulate(cfg, pace)
		recorder = &r.simulated
	}
	if r.recordDir == "" {
		return nil
	}
	if *recorder == nil {
		made, err := replay.NewRecorder(r.recordDir, cfg.HTTPClient)
		if err != nil {
			return err
		}
		*recorder = made
	}
	cfg.HTTPClient = (*recorder).Client()
	return nil
}

// err returns the first failure to save a recording.
func (r *recordings) err() error {
	for _, recorder := range []*replay.Recorder{r.real, r.simulated} {
		if recorder != nil && recorder.Err() != nil {
			return recorder.Err()
		}
	}
	return nil
}

// mark notes among the values of a new run or batch that it is replayed, if it is.
func (r *recordings) mark(values map[string]string) {
	if r.replays() {
		values[simulatedMark] = "true"
		values[replayedMark] = "true"
	}
}

// checkMayGoOn takes the values of a stored run or batch. One that was replayed would otherwise go on with the
// simulator's answers unasked, and a real one would count as simulated for good.
func (r *recordings) checkMayGoOn(noun string, values map[string]string, asksForSimulator bool) error {
	switch {
	case values[replayedMark] != "" && !r.replays() && !asksForSimulator:
		return usageError("the %s was started with --replay; give that again", noun)
	case values[simulatedMark] == "" && r.replays():
		return usageError("the %s is a real one, and cannot go on with --replay", noun)
	}
	return nil
}

// flags returns the one that was given, for a command that is suggested.
func (r *recordings) flags() string {
	return pathFlag("--record", r.recordDir) + pathFlag("--replay", r.replayDir)
}
