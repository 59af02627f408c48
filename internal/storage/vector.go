package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A chunk of vectors is a blob of bytes, a third of the size of their JSON. It begins with vectorsMark, which no JSON
// text holds, and with flags that say whether it opens or closes its list. Each vector follows as its length and its
// floats, all of four bytes, the lowest first.
const (
	vectorsMark = 1
	opensList   = 1
	closesList  = 2

	vectorsHeader = 2
	wordBytes     = 4
)

var errVectorsDamaged = errors.New("the store is damaged: an embedding's vectors are cut short")

// vectorChunks returns the chunks for a list of vectors, given their JSON and, if the caller has them, their values.
// A list that would not come back with the same digits is kept as text.
func vectorChunks(list jsonx.Value, vectors [][]float32) [][]byte {
	if vectors == nil {
		vectors = exactVectors(list)
	}
	if len(vectors) == 0 {
		return textChunks(list)
	}

	var chunks [][]byte
	chunk := []byte{vectorsMark, opensList}
	for _, vector := range vectors {
		if len(chunk) > vectorsHeader && len(chunk)+wordBytes*(1+len(vector)) > maxChunk {
			chunks = append(chunks, chunk)
			chunk = append(make([]byte, 0, maxChunk), vectorsMark, 0)
		}
		chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(vector)))
		for _, value := range vector {
			chunk = binary.LittleEndian.AppendUint32(chunk, math.Float32bits(value))
		}
	}
	chunk[1] |= closesList
	return append(chunks, chunk)
}

// exactVectors reads a list of vectors. It returns nil unless AGX would write them with the very same bytes.
func exactVectors(list jsonx.Value) (vectors [][]float32) {
	var rewritten jsonx.Writer
	length := len("[")
	for _, text := range list.Items() {
		vector := readVector(text)
		rewritten.Buf = rewritten.Buf[:0]
		if !bytes.Equal(rewritten.Vector(vector).Buf, text) {
			return nil
		}
		vectors = append(vectors, vector)
		length += len(text) + len(",")
	}
	if length != len(list) { // there is white space between them
		return nil
	}
	return vectors
}

// readVector gives wrong values for what is not a list of numbers, which its caller then notices.
func readVector(text jsonx.Value) []float32 {
	vector := make([]float32, 0, bytes.Count(text, []byte(","))+1)
	scanner := jsonx.Scan(text)
	for range scanner.Elements() {
		value, isShort := scanner.ShortFloat32()
		if !isShort {
			long, _ := strconv.ParseFloat(string(scanner.Number()), 32)
			value = float32(long)
		}
		vector = append(vector, value)
	}
	return vector
}

func holdsVectors(blob []byte) bool { return len(blob) >= vectorsHeader && blob[0] == vectorsMark }

// appendVectors adds the JSON of a chunk of vectors to the JSON before it.
func (tx *Tx) appendVectors(before, chunk []byte) []byte {
	flags := chunk[1]
	opening := byte(',')
	if flags&opensList != 0 {
		opening = '['
	}
	var w jsonx.Writer

	var vector []float32
	for rest := chunk[vectorsHeader:]; len(rest) >= wordBytes; {
		size := wordBytes * (1 + int64(binary.LittleEndian.Uint32(rest)))
		if size > int64(len(rest)) {
			tx.fail(errVectorsDamaged)
			return before
		}
		vector = vector[:0]
		for at := int64(wordBytes); at < size; at += wordBytes {
			vector = append(vector, math.Float32frombits(binary.LittleEndian.Uint32(rest[at:])))
		}
		w.Vector(vector)
		rest = rest[size:]
	}

	if flags&closesList != 0 {
		w.Close(']')
	}
	return append(append(before, opening), w.Buf...)
}
