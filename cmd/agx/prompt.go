package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/internal/display"
)

// prompt asks on standard error, and returns the line that is typed, trimmed. It asks again if that is not text. The
// error is io.EOF at the end of the input, and the context's if that ends first.
func (a *app) prompt(ctx context.Context, question string) (string, error) {
	for {
		fmt.Fprint(a.stderr, display.Printable(question))
		line, err := a.readLine(ctx)
		if err != nil {
			a.note("") // Ctrl-D and Ctrl-C leave the cursor on the question's line
			return "", err
		}

		err = checkTyped(line)
		if err == nil {
			return line, nil
		}
		a.report(err)
	}
}

// readLine reads on another goroutine, since a read of standard input cannot be interrupted. If the context ends first,
// that goroutine is left waiting, and so nothing more may be read.
func (a *app) readLine(ctx context.Context) (string, error) {
	if a.typed == nil {
		a.typed = bufio.NewReader(a.stdin)
	}

	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		line, err := a.typed.ReadString('\n')
		read <- result{line: strings.TrimSpace(line), err: err}
	}()

	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case got := <-read:
		if got.line != "" {
			return got.line, nil // the last line may have no line break
		}
		return "", got.err
	}
}
