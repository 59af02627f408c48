// Package markdown splits a page into its fenced blocks and its prose.
package markdown

import (
	"fmt"
	"os"
	"strings"
)

// Page is a Markdown file.
type Page struct {
	// Path is as it was given to [Read].
	Path string
	// Blocks are in the page's order.
	Blocks []Block
	// Prose is the page without its blocks.
	Prose string
}

// Block is fenced code.
type Block struct {
	// Language is what follows the opening fence, and may be empty.
	Language string
	// Text is the lines between the fences.
	Text string
	// Path and Line give the place of its first line of code, counting from 1.
	Path string
	Line int
}

// Read loads a page. A block that is never closed is an error.
func Read(path string) (*Page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")

	page := &Page{Path: path}
	var open *Block
	for i, line := range strings.Split(text, "\n") {
		lineNumber := i + 1
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &Block{Language: language, Path: path, Line: lineNumber + 1}
		case isFence:
			page.Blocks = append(page.Blocks, *open)
			open = nil
		case open != nil:
			open.Text += line + "\n"
		default:
			page.Prose += line + "\n"
		}
	}
	if open != nil {
		return nil, fmt.Errorf("%s:%d: the block is never closed", path, open.Line)
	}
	return page, nil
}

// In returns the blocks in a language.
func (p *Page) In(language string) []Block {
	var blocks []Block
	for _, block := range p.Blocks {
		if block.Language == language {
			blocks = append(blocks, block)
		}
	}
	return blocks
}
