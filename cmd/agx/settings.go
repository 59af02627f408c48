package main

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/internal/textx"
)

const maxTemperature = 2

// What a flag and a template are told of a value that is out of range.
var (
	errTemperature = errors.New("expected a number from 0 to 2, as in 0.7")
	errMaxTokens   = errors.New("expected a whole number above 0")
	errFallback    = errors.New("expected a model's name")
)

// isTemperature is false for NaN too.
func isTemperature(value float64) bool { return value >= 0 && value <= maxTemperature }

// settings say how a model is to answer. Flags, a template and an agent's entry in a team file all have them, the last
// two under these keys. A zero field is not set.
type settings struct {
	Fallback    modelList  `json:"fallback,omitempty"`
	Temperature *float64   `json:"temperature,omitzero"`
	MaxTokens   int        `json:"max_tokens,omitzero"`
	Reasoning   *reasoning `json:"reasoning,omitzero"`
}

func (s *settings) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(checkedValue{"number", s.setTemperature}, "temperature", "randomness, from 0 to 2")
	flags.Var(checkedValue{"int", s.setMaxTokens}, "max-tokens", "limit on the reply, with its reasoning")
	efforts := strings.Join(modelrules.Efforts, ", ")
	flags.Var(checkedValue{"effort", s.setReasoning}, "reasoning", efforts+", or a number of tokens")
	flags.Var(checkedValue{"model", s.addFallback}, "fallback", "try this if the one before fails; may be repeated")
	completeFlag(cmd, "reasoning", cobra.FixedCompletions(modelrules.Efforts, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "fallback", completeModels)
}

func (s *settings) setTemperature(text string) error {
	temperature, err := strconv.ParseFloat(text, 64)
	if err != nil || !isTemperature(temperature) {
		return errTemperature
	}
	s.Temperature = &temperature
	return nil
}

func (s *settings) setMaxTokens(text string) error {
	tokens, err := strconv.Atoi(text)
	if err != nil || tokens < 1 {
		return errMaxTokens
	}
	s.MaxTokens = tokens
	return nil
}

func (s *settings) setReasoning(text string) error {
	s.Reasoning = new(reasoning)
	return s.Reasoning.set(text)
}

func (s *settings) addFallback(model string) error {
	if textx.Blank(model) {
		return errFallback
	}
	s.Fallback = append(s.Fallback, model)
	return nil
}

// checkRanges holds settings from a file to the rules of the flags. The error's path is the key.
func (s settings) checkRanges() error {
	switch {
	case s.Temperature != nil && !isTemperature(*s.Temperature):
		return errs.Invalid("temperature", "%v", errTemperature)
	case s.MaxTokens < 0:
		return errs.Invalid("max_tokens", "%v", errMaxTokens)
	case slices.ContainsFunc(s.Fallback, textx.Blank):
		return errs.Invalid("fallback", "%v", errFallback)
	}
	return nil
}

// or returns the settings, with another's in place of those that are not set.
func (s settings) or(other settings) settings {
	if len(s.Fallback) == 0 {
		s.Fallback = other.Fallback
	}
	s.Temperature = cmp.Or(s.Temperature, other.Temperature)
	s.MaxTokens = cmp.Or(s.MaxTokens, other.MaxTokens)
	s.Reasoning = cmp.Or(s.Reasoning, other.Reasoning)
	return s
}

// applyTo leaves out the fallbacks, which must be resolved first.
func (s settings) applyTo(req *agx.Request) {
	req.Temperature = s.Temperature
	req.MaxTokens = s.MaxTokens
	req.Reasoning = (*agx.Reasoning)(s.Reasoning)
}

// modelList reads a list of models, or one model.
type modelList []string

func (l *modelList) UnmarshalJSON(data []byte) error {
	if value := jsonx.Value(data); value.Kind() == '"' {
		*l = modelList{value.Text()}
		return nil
	}
	if err := jsonx.Unmarshal(data, (*[]string)(l)); err != nil {
		return errors.New("expected a model's name or a list of them")
	}
	return nil
}

// reasoning is read from a file as the flag gives it, or as a mapping like that of a team file.
type reasoning agx.Reasoning

func (r *reasoning) set(text string) error {
	if effort := strings.ToLower(text); slices.Contains(modelrules.Efforts, effort) {
		r.Effort = effort
		return nil
	}
	tokens, err := strconv.Atoi(text)
	if err != nil || tokens < 1 {
		return errors.New("expected " + strings.Join(modelrules.Efforts, ", ") + ", or a number of tokens above 0")
	}
	r.BudgetTokens = tokens
	return nil
}

func (r *reasoning) UnmarshalJSON(data []byte) error {
	value := jsonx.Value(data)
	if value.Kind() != '{' {
		return r.set(strings.Trim(string(value), `"`))
	}
	for key, member := range value.Members() {
		if !slices.Contains([]string{"effort", "budgettokens"}, jsonx.FoldKey(key)) {
			return errors.New("its keys are effort and budget_tokens, and not " + key)
		}
		if err := r.set(strings.Trim(string(member), `"`)); err != nil {
			return err
		}
	}
	return nil
}
