package eval

import (
	"cmp"
	"strconv"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
)

// suite reads a file that holds a suite, or only cases.
func (r *fileReader) suite(data []byte) (*Suite, error) {
	if r.rowFormat() != nil {
		cases, err := r.caseFile(data)
		return &Suite{Cases: cases}, err
	}
	doc, err := r.document(data)
	if err != nil {
		return nil, err
	}

	suite := new(Suite)
	cases := &doc.root
	if !doc.root.isList() {
		cases, err = r.settings(doc.root, suite)
	}
	switch {
	case err != nil:
		return nil, doc.locate(err)
	case cases == nil:
		return nil, errs.Invalid(r.path, "the suite has no cases; list them, or name their file, under the key cases")
	case cases.isScalar():
		suite.Cases, err = r.namedCases(doc, *cases)
	default:
		suite.Cases, err = r.listedCases(doc, *cases)
	}
	return suite, err
}

// settings reads all of a suite but its cases, whose node it returns if there is one.
func (r *fileReader) settings(n fileNode, suite *Suite) (*fileNode, error) {
	var only Candidate
	var models, cases *fileNode
	err := n.read(fileFields{
		"name":    into(&suite.Name, fileNode.text),
		"model":   into(&only.Model, fileNode.filledText),
		"team":    into(&only.Team, r.team),
		"models":  keep(&models),
		"request": into(&suite.Request, r.request),
		"expect":  into(&suite.Expect, fileNode.expect),
		"tools":   into(&suite.Tools, fileNode.toolResults),
		"judge":   into(&suite.Judge, fileNode.filledText),
		"repeat":  into(&suite.Repeat, fileNode.repeat),
		"cases":   keep(&cases),
	})
	hasOnly := only.Model != "" || only.Team != nil
	switch {
	case err != nil:
	case models != nil && hasOnly:
		err = models.refuse("it is not clear how this goes with model or team; give each item its own, as {model, team}")
	case models != nil:
		suite.Candidates, err = r.candidates(*models)
	case hasOnly:
		suite.Candidates = []Candidate{only}
	}
	return cases, err
}

func (r *fileReader) candidates(n fileNode) ([]Candidate, error) {
	names := map[string]bool{}
	candidates, err := listOf(func(item fileNode) (Candidate, error) {
		candidate, err := r.candidate(item)
		name := cmp.Or(candidate.Name, candidate.Model)
		if err == nil && name != "" && names[name] {
			return candidate, item.refuse("two models are named %q; give each a name of its own", name)
		}
		names[name] = true
		return candidate, err
	})(n)
	if err == nil && len(candidates) == 0 {
		return nil, n.refuse("the list is empty")
	}
	return candidates, err
}

func (r *fileReader) candidate(n fileNode) (Candidate, error) {
	if !n.isMapping() {
		model, err := n.filledText()
		return Candidate{Model: model}, err
	}
	var candidate Candidate
	err := n.read(fileFields{
		"name":    into(&candidate.Name, fileNode.text),
		"model":   into(&candidate.Model, fileNode.filledText),
		"team":    into(&candidate.Team, r.team),
		"request": into(&candidate.Request, r.request),
	})
	return candidate, err
}

func (r *fileReader) team(n fileNode) (*agent.Team, error) {
	name, err := n.filledText()
	if err != nil {
		return nil, err
	}
	if r.loadTeam == nil {
		return nil, errs.Invalid(n.path, "a suite with a team needs LoadOptions.Team")
	}
	path := r.resolve(name)
	if r.teams[path] == nil {
		r.teams[path], err = r.loadTeam(path)
	}
	if err != nil {
		return nil, fileError(n.path, err)
	}
	return r.teams[path], nil
}

func (n fileNode) repeat() (int, error) {
	count, err := strconv.Atoi(n.spelling())
	if err != nil || count < 1 || count > maxRepeat {
		return 0, n.mismatch("a whole number from 1 to " + strconv.Itoa(maxRepeat))
	}
	return count, nil
}
