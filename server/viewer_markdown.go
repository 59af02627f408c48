package server

import (
	"context"
	"net/http"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/markdown"
)

const (
	// The viewer splits its texts into requests of at most this size.
	maxMarkdownTexts = 200
	maxMarkdownBytes = 4 * markdown.MaxBytes
	// parsesAtOnce keeps readers from taking the processors that requests and runs need.
	parsesAtOnce = 2
	// colouringTime is how long a request's code is coloured for. The rest stays plain.
	colouringTime = time.Second
)

// parseMarkdown answers some texts with the tree of each.
func (s *Server) parseMarkdown(x *httpapi.Exchange) error {
	var body struct {
		Texts []string `json:"texts"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	size := 0
	for _, text := range body.Texts {
		size += len(text)
	}
	if len(body.Texts) > maxMarkdownTexts || size > maxMarkdownBytes {
		return errs.Invalid("texts", "expected at most %d, of %d bytes in all", maxMarkdownTexts, maxMarkdownBytes)
	}

	trees, err := s.parseInTurn(x.Ctx, body.Texts)
	if err != nil {
		return err
	}
	return httpapi.ReplyJSON(x, http.StatusOK, trees)
}

func (s *Server) parseInTurn(ctx context.Context, texts []string) ([][]markdown.Node, error) {
	select {
	case s.parsing <- struct{}{}:
		defer func() { <-s.parsing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	ctx, cancel := context.WithTimeout(ctx, colouringTime)
	defer cancel()
	trees := make([][]markdown.Node, len(texts))
	for i, text := range texts {
		trees[i] = markdown.Parse(ctx, text)
	}
	return trees, nil
}
