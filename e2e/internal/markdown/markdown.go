// Package markdown splits a page into its fenced blocks and its prose.
package markdown

import (
	"fmt"
	"os"
	"strings"
)

// Page is a Markdown file.
type Page struct {
	Path   string
	Blocks []Block
	// Prose is the page without its blocks.
	Prose string
}

// Block is fenced code.
type Block struct {
	Language, Text string
	// Path and Line give the place of its first line of code.
	Path string
	Line int
}

// Read loads a page.
func Read(path string) (*Page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	page := &Page{Path: path}
	var open *Block
	for i, line := range strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n") {
		switch language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case isFence && open == nil:
			open = &Block{Language: language, Path: path, Line: i + 2}
		case isFence:
			page.Blocks, open = append(page.Blocks, *open), nil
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
func (p *Page) In(language string) (blocks []Block) {
	for _, block := range p.Blocks {
		if block.Language == language {
			blocks = append(blocks, block)
		}
	}
	return blocks
}
