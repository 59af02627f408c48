package sim

import (
	"net/http"
	"strings"
	"time"
)

const maxBatchFileBytes = 200 << 20

// storedFile is one of OpenAI's files. It does not change once it is stored.
type storedFile struct {
	ID        string `json:"id"`
	Object    string `json:"object"`
	Bytes     int    `json:"bytes"`
	CreatedAt int64  `json:"created_at"`
	Name      string `json:"filename"`
	Purpose   string `json:"purpose"`
	Status    string `json:"status"`

	content []byte
}

type deletedFile struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

func (st *batchStore) addFile(name, purpose string, content []byte) *storedFile {
	seed := hashOf(content)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.filesMade++
	file := &storedFile{
		ID:        seed.nth(st.filesMade).id("file-", shortID),
		Object:    "file",
		Bytes:     len(content),
		CreatedAt: time.Now().Unix(),
		Name:      name,
		Purpose:   purpose,
		Status:    "processed",
		content:   content,
	}
	if st.files == nil {
		st.files = map[string]*storedFile{}
	}
	st.files[file.ID] = file
	return file
}

func (st *batchStore) findFile(id string) (*storedFile, *apiError) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if file := st.files[id]; file != nil {
		return file, nil
	}
	return nil, &apiError{status: http.StatusNotFound, param: "id", message: "No such File object: " + id}
}

func (s *Server) createFile(call batchCall) (reply, *apiError) {
	var c checker
	f := c.parseForm(call.Request)
	purpose := c.requiredChoice(f.fields, "purpose", "assistants batch fine-tune vision user_data evals")
	if len(f.files["file"]) != 1 {
		c.refuseMissing("file")
	}
	if c.err != nil {
		return reply{}, c.err
	}

	switch file := f.files["file"][0]; {
	case purpose == "batch" && !strings.HasSuffix(file.name, ".jsonl"):
		return reply{}, newError(http.StatusBadRequest, "Invalid file format for Batch API. Must be .jsonl")
	case purpose == "batch" && len(file.data) > maxBatchFileBytes:
		return reply{}, newError(http.StatusRequestEntityTooLarge, "The Batch API takes files of up to 200 MB.")
	default:
		return jsonReply(s.batches.addFile(file.name, purpose, file.data)), nil
	}
}

func (s *Server) getFile(call batchCall) (reply, *apiError) {
	file, err := s.batches.findFile(call.id)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(file), nil
}

func (s *Server) fileContent(call batchCall) (reply, *apiError) {
	file, err := s.batches.findFile(call.id)
	if err != nil {
		return reply{}, err
	}
	return reply{contentType: "application/octet-stream", body: file.content, isLines: true}, nil
}

func (s *Server) deleteFile(call batchCall) (reply, *apiError) {
	if _, err := s.batches.findFile(call.id); err != nil {
		return reply{}, err
	}
	s.batches.mu.Lock()
	defer s.batches.mu.Unlock()
	delete(s.batches.files, call.id)
	return jsonReply(deletedFile{ID: call.id, Object: "file", Deleted: true}), nil
}
