package eval

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
)

func (n fileNode) expect() (Expect, error) {
	var expect Expect
	err := n.read(expect.fileFields())
	return expect, err
}

// fileFields returns what reads each check into e, from a mapping or from the cells of a row.
func (e *Expect) fileFields() fileFields {
	var forbidsCalls, allowsCalls bool
	settleOnlyCalls := func(n fileNode) error {
		if forbidsCalls && allowsCalls {
			return n.refuse("an empty list of calls forbids every call, but only_calls is false")
		}
		e.OnlyCalls = e.OnlyCalls || forbidsCalls
		return nil
	}
	return fileFields{
		"equals":      into(&e.Equals, fileNode.equals),
		"contains":    into(&e.Contains, fileNode.contains),
		"matches":     into(&e.Matches, fileNode.pattern),
		"json":        into(&e.JSON, fileNode.json),
		"schema":      into(&e.Schema, fileNode.schema),
		"max_usd":     into(&e.MaxUSD, fileNode.dollars),
		"max_seconds": into(&e.MaxSeconds, fileNode.seconds),
		"judge":       into(&e.Judge, fileNode.filledText),
		"as_good_as":  into(&e.AsGoodAs, fileNode.filledText),
		"calls": func(n fileNode) error {
			if err := into(&e.Calls, listOf(fileNode.toolCall))(n); err != nil {
				return err
			}
			forbidsCalls = len(e.Calls) == 0
			return settleOnlyCalls(n)
		},
		"only_calls": func(n fileNode) error {
			if err := into(&e.OnlyCalls, fileNode.flag)(n); err != nil {
				return err
			}
			allowsCalls = !e.OnlyCalls
			return settleOnlyCalls(n)
		},
	}
}

func (n fileNode) equals() (*string, error) {
	text, err := n.text()
	return &text, err
}

func (n fileNode) contains() ([]string, error) {
	texts, err := listOf(fileNode.filledText)(n)
	if err == nil && len(texts) == 0 {
		return nil, n.refuse("the list is empty, so any answer would pass")
	}
	return texts, err
}

func (n fileNode) pattern() (string, error) {
	if n.isList() { // as YAML reads [a-z]
		return "", n.refuse("expected a regular expression, found a list; put it in single quotes")
	}
	pattern, err := n.filledText()
	if err != nil {
		return "", err
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return "", n.refuse("%v", err)
	}
	return pattern, nil
}

func (n fileNode) schema() (json.RawMessage, error) {
	text, err := n.json()
	if err != nil {
		return nil, err
	}
	if text[0] != '{' {
		return nil, n.mismatch("a JSON Schema, which is a mapping")
	}
	if err := checkSchema(text); err != nil {
		return nil, n.refuse("%v", err)
	}
	return text, nil
}

func (n fileNode) dollars() (*agx.USD, error) {
	amount, err := agx.ParseUSD(strings.TrimPrefix(strings.TrimSpace(n.spelling()), "$"))
	if err != nil {
		return nil, n.mismatch("an amount that is not negative, such as 0.05")
	}
	return &amount, nil
}

func (n fileNode) seconds() (*float64, error) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(n.spelling()), 64)
	if err != nil || seconds < 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		return nil, n.mismatch("a number that is not negative, such as 2.5")
	}
	return &seconds, nil
}

func (n fileNode) toolCall() (ToolCall, error) {
	if !n.isMapping() {
		name, err := n.toolName()
		return ToolCall{Name: name}, err
	}
	var call ToolCall
	var tool string
	err := n.read(fileFields{
		"name":      into(&call.Name, fileNode.filledText),
		"tool":      into(&tool, fileNode.filledText),
		"arguments": into(&call.Arguments, fileNode.arguments),
	})
	if err == nil && (call.Name == "") == (tool == "") {
		return call, n.refuse("a call needs its tool's name, under one of name and tool")
	}
	call.Name += tool
	return call, err
}

// toolName reads a name that stands alone, and so might be meant as several.
func (n fileNode) toolName() (string, error) {
	name, err := n.filledText()
	name = strings.TrimSpace(name)
	if err == nil && (name == "" || strings.ContainsAny(name, ",; \n")) {
		return "", n.mismatch(`one tool's name, or a list such as ["search", "refund"]`)
	}
	return name, err
}
