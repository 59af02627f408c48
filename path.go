package agx

import "fmt"

// These spell the places in a request that errors and warnings point to.

func messagePath(i int) string { return fmt.Sprintf("messages[%d]", i) }
func toolPath(i int) string    { return fmt.Sprintf("tools[%d]", i) }
func filePath(i int) string    { return fmt.Sprintf("files[%d]", i) }

// position is where a part stands in a history.
type position struct{ message, part int }

func (at position) path() string { return fmt.Sprintf("messages[%d].content[%d]", at.message, at.part) }

func (at position) in(history []Message) *Part { return &history[at.message].Content[at.part] }
