package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

// fixture is a folder with a SQLite store, and the file of an export.
type fixture struct {
	folder string
	store  *store.Store
}

// emptyStore replaces the store with a new one.
func (f *fixture) emptyStore(ctx context.Context) (err error) {
	f.close()
	storeFolder := filepath.Join(f.folder, "store")
	if err := os.RemoveAll(storeFolder); err != nil {
		return err
	}
	f.store, err = sqlite.Open(ctx, filepath.Join(storeFolder, "agx.db"))
	return err
}

func (f *fixture) close() {
	if f.store != nil {
		f.store.Close()
	}
}

// exportFile is an export that is kept on disk, where it does not change how often the collector runs.
type exportFile struct {
	path         string
	lines, bytes int
}

func (f *fixture) saveExport(text []byte) (exportFile, error) {
	file := exportFile{
		path:  filepath.Join(f.folder, "export.jsonl"),
		lines: bytes.Count(text, []byte("\n")),
		bytes: len(text),
	}
	return file, os.WriteFile(file.path, text, 0o600)
}

// importFile fails unless every line is added.
func (f *fixture) importFile(ctx context.Context, export exportFile) error {
	file, err := os.Open(export.path)
	if err != nil {
		return err
	}
	defer file.Close()

	result, err := f.store.Import(ctx, file)
	if err == nil && result.Added != export.lines {
		return fmt.Errorf("%d of %d conversations were added", result.Added, export.lines)
	}
	return err
}

// fill imports an export.
func (f *fixture) fill(ctx context.Context, text []byte) (exportFile, error) {
	file, err := f.saveExport(text)
	if err != nil {
		return exportFile{}, err
	}
	return file, f.importFile(ctx, file)
}

// The sizes of the exports at a scale of 1.
const (
	conversationsInExport = 500
	turnsInConversation   = 500
	imagesInAlbum         = 10
	albumImageBytes       = 500_000
)

const (
	albumID     = "album"
	exportOwner = "acme"
)

// manyConversations returns an export of short conversations.
func manyConversations(scale int) []byte {
	var text []byte
	for i := range conversationsInExport * scale {
		text = append(text, conversationOfTurns(fmt.Sprint("c", i), 1)...)
	}
	return text
}

// longConversation returns an export of one conversation with many messages and calls.
func longConversation(scale int) []byte {
	return conversationOfTurns("long", turnsInConversation*scale)
}

func conversationOfTurns(id string, turns int) []byte {
	const turn = `{"role":"user","content":"Question %[1]d of %[2]s"},{"role":"assistant","content":%[3]q}`
	const call = `{"id":"%s-%d","started_at":"2026-03-01T00:00:00Z","model":"m","cost":{"usd":0.01}}`
	answer := strings.Repeat("An answer. ", 80)
	var messages, calls []string
	for i := range turns {
		messages = append(messages, fmt.Sprintf(turn, i, id, answer))
		calls = append(calls, fmt.Sprintf(call, id, i))
	}
	return exportLine(id, messages, calls)
}

// album returns an export of one conversation with an image in each message.
func album(scale int) []byte {
	var messages []string
	for i := range imagesInAlbum * scale {
		messages = append(messages, `{"role":"user","content":[{"type":"image","image_url":"`+dataURL(albumImage(i))+`"}]}`)
	}
	return exportLine(albumID, messages, nil)
}

// albumImage returns noise that passes for a PNG file, and differs for each number below 256.
func albumImage(number int) []byte {
	image := make([]byte, albumImageBytes)
	_, _ = rand.NewChaCha8([32]byte{byte(number)}).Read(image) // it cannot fail
	copy(image, "\x89PNG\r\n\x1a\n")
	return image
}

// exportLine spells a conversation just as an export does.
func exportLine(id string, messages, calls []string) []byte {
	const line = `{"version":1,"id":%q,"owner":%q,"title":"Growth","created_at":"2026-03-01T00:00:00Z",` +
		`"updated_at":"2026-03-01T00:00:00Z","messages":[%s],"calls":[%s],"runs":[]}` + "\n"
	return fmt.Appendf(nil, line, id, exportOwner, strings.Join(messages, ","), strings.Join(calls, ","))
}
