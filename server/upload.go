package server

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
)

// addUpload puts a file where its field belongs in a request.
func addUpload(req *agx.Request, upload httpapi.FormField) {
	file := upload.File()
	switch {
	case upload.Name == httpapi.FieldMask:
		if req.Image == nil {
			req.Image = new(agx.ImageOptions)
		}
		req.Image.Mask = &file
	case upload.Name == httpapi.FieldFile && lacksAudio(req):
		req.File = &file
	default:
		req.Files = append(req.Files, file)
	}
}

// lacksAudio reports whether a request is a transcription, or can be nothing else, and has no file yet.
func lacksAudio(req *agx.Request) bool {
	transcribes := req.Type == agx.TypeTranscription || (req.Type == "" && len(req.Messages) == 0)
	return transcribes && req.File == nil
}

// refusePaths keeps a caller from naming a file on the server's own disk.
func refusePaths(files ...agx.File) error {
	for _, file := range files {
		if file.Path != "" {
			return errs.Invalid("files", "the server reads no path; send the file's bytes")
		}
	}
	return nil
}
