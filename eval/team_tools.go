package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// standIns answers the tool calls of one run from a case's results. It is safe for concurrent use.
type standIns struct {
	// results has the case's own first, of which there are so many.
	results []ToolResult
	own     int
	// model, unless it is empty, replaces every agent's.
	model     string
	realTools bool
	// mayGetMoreLater says that a team which is a tool has toolsets, which are opened only once it is called.
	mayGetMoreLater bool

	mu sync.Mutex
	// uses counts how often each result has been given.
	uses []int
	// given has the result of each call, by its id, since a call may be made again.
	given  map[string]agent.Result
	warned []string
	// unseen names the tools that have results, and that no toolset has supplied so far.
	unseen []string
}

func newStandIns(p *plan, c Case, who entrant) *standIns {
	s := &standIns{results: slices.Concat(c.Tools, p.Suite.Tools), own: len(c.Tools)}
	s.model = who.Model
	s.realTools = p.RealTools
	s.mayGetMoreLater = slices.ContainsFunc(teamsIn(who.Team)[1:], mayGetMoreTools)
	s.uses = make([]int, len(s.results))
	s.given = map[string]agent.Result{}
	s.unseen = slices.DeleteFunc(slices.Clone(p.UnseenTools), func(name string) bool { return !s.hasResultFor(name) })
	return s
}

// team returns a copy whose tools are stood in for. It has no Source, from which the real one could be rebuilt.
func (s *standIns) team(original *agent.Team) *agent.Team {
	team := *original
	team.Source = nil
	team.Supervisor = s.agent(original.Supervisor)
	team.Agents = nil
	for _, a := range original.Agents {
		team.Agents = append(team.Agents, s.agent(a))
	}
	return &team
}

func (s *standIns) agent(original *agent.Agent) *agent.Agent {
	if original == nil {
		return nil
	}
	a := *original
	if s.model != "" {
		a.Model = s.model
		a.Fallback = nil
	}
	a.Tools = s.tools(original.Tools)
	a.Toolsets = s.toolsets(original.Toolsets)
	if original.ForRun != nil {
		a.ForRun = func(ctx context.Context, step agent.Step) (agent.Choice, error) {
			choice, err := original.ForRun(ctx, step)
			choice.Tools = s.tools(choice.Tools)
			choice.Toolsets = s.toolsets(choice.Toolsets)
			return choice, err
		}
	}
	return &a
}

// toolsets are still opened, since only they know their tools.
func (s *standIns) toolsets(original []agent.Toolset) (sets []agent.Toolset) {
	for _, open := range original {
		sets = append(sets, func(ctx context.Context) ([]*agent.Tool, func(), error) {
			tools, release, err := open(ctx)
			return s.tools(tools), release, err
		})
	}
	return sets
}

func (s *standIns) tools(original []*agent.Tool) (tools []*agent.Tool) {
	for _, tool := range original {
		tools = append(tools, s.tool(tool))
	}
	return tools
}

func (s *standIns) tool(original *agent.Tool) *agent.Tool {
	if original == nil { // the run refuses it
		return nil
	}
	tool := *original
	s.see(tool.Name)
	switch {
	case tool.Team != nil && s.letsWork(tool):
		tool.Team = s.team(tool.Team)
	case s.answers(tool.Name):
		if tool.Team != nil && tool.Parameters == nil {
			tool.Parameters = json.RawMessage(taskParameters)
		}
		tool.Team = nil
		tool.Run = s.run
		tool.Repeatable = true
		tool.External = false
	case tool.Run != nil:
		tool.Run = func(ctx context.Context, call agent.Call) (agent.Result, error) {
			if err := s.checkNotMeant(original.Name); err != nil {
				return agent.Result{}, err
			}
			return original.Run(ctx, call)
		}
	}
	if s.answers(tool.Name) { // nothing real comes of the call, so nobody need be asked
		tool.Approval = false
		tool.ApprovalWhen = nil
	}
	return &tool
}

func (s *standIns) see(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unseen = slices.DeleteFunc(s.unseen, func(other string) bool { return other == name })
}

// checkNotMeant keeps a real tool from running while a result that may be meant for it stands in for no tool. If a team
// that has yet to be called may bring more tools, only a result with nearly its name is taken for one.
func (s *standIns) checkNotMeant(tool string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.unseen {
		if !s.mayGetMoreLater || textx.IsTypoOf(name, tool) {
			return fmt.Errorf("%w: there is a result for %q, which may be meant for %q", agent.ErrFatal, name, tool)
		}
	}
	return nil
}

// taskParameters are those of a team that is a tool, and has none of its own.
const taskParameters = `{"type":"object","properties":{"task":{"type":"string"}},"required":["task"]}`

func (s *standIns) hasResultFor(name string) bool {
	return slices.ContainsFunc(s.results, func(r ToolResult) bool { return r.Name == name })
}

// answers reports whether a tool is kept from running.
func (s *standIns) answers(name string) bool { return !s.realTools || s.hasResultFor(name) }

// letsWork reports whether a team that is a tool gets its task. One from a toolset or from ForRun has not been checked.
func (s *standIns) letsWork(tool agent.Tool) bool {
	if s.hasResultFor(tool.Name) || tool.Team.Validate() != nil {
		return false
	}
	return s.realTools || checkCanStandIn(tool.Team) == nil
}

func (s *standIns) run(_ context.Context, call agent.Call) (agent.Result, error) {
	return s.answer(call.ID, ToolCall{Name: call.Tool, Arguments: call.Arguments}), nil
}

// recall takes the events of a run that is going on, so that the results which it has used count as used.
func (s *standIns) recall(ev agent.Event) {
	if ev.Name == agent.ToolStarted && s.answers(ev.Tool) {
		s.answer(ev.Call, ToolCall{Name: ev.Tool, Arguments: ev.Arguments})
	}
}

func (s *standIns) answer(id string, call ToolCall) agent.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier, isGiven := s.given[id]; isGiven {
		return earlier
	}

	result := agent.Result{Output: "There is no result for this call.", IsError: true}
	index, fits := s.pick(call)
	if index >= 0 {
		s.uses[index]++
		result = agent.Result{Output: s.results[index].Output, IsError: s.results[index].IsError}
	}
	described := call.Name + " with " + excerpt(jsonx.Value(call.Arguments))
	switch {
	case index < 0:
		s.warned = append(s.warned, "the case has no result for "+described)
	case !fits:
		s.warned = append(s.warned, "the result for "+described+" was recorded for other arguments")
	}
	s.given[id] = result
	return result
}

// pick returns the index of the result that suits a call best, or -1. Of those that suit it as well, it takes the first
// that is unused, or else the last.
func (s *standIns) pick(call ToolCall) (index int, fits bool) {
	index = -1
	var best fit
	for i, result := range s.results {
		if result.Name != call.Name {
			continue
		}
		faults := ToolCall{Arguments: result.Arguments}.differencesFrom(call, moreKeysAllowed)
		if len(faults) > 0 && !result.Loose {
			continue
		}
		next := fit{faults: len(faults), isShared: i >= s.own, isForAny: result.Arguments == nil}
		if index < 0 || next.isBetter(best) || (next == best && s.uses[index] > 0) {
			index, best = i, next
		}
	}
	return index, best.faults == 0
}

// fit says how well a result suits a call. Its fields are in the order of their weight.
type fit struct {
	faults             int
	isShared, isForAny bool
}

func (f fit) isBetter(other fit) bool {
	switch {
	case f.faults != other.faults:
		return f.faults < other.faults
	case f.isShared != other.isShared:
		return other.isShared
	}
	return other.isForAny && !f.isForAny
}

func (s *standIns) warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	warned := slices.Clone(s.warned)
	for _, name := range s.unseen {
		warned = append(warned, "the case has a result for "+name+", and the run had no such tool")
	}
	return warned
}
