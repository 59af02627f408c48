// Command ledger is the team file's upload tool. It adds the JSON on standard
// input to $LEDGER_FILE, or ledger.jsonl, and prints the entry's number.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	// A command tool gets its arguments on standard input, as one line of JSON.
	receipt, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}

	path := cmp.Or(os.Getenv("LEDGER_FILE"), "ledger.jsonl")
	earlier, _ := os.ReadFile(path) // there may be no ledger yet
	if err := appendTo(path, receipt); err != nil {
		log.Fatal(err)
	}

	// What it prints is the result that the model sees.
	number := bytes.Count(earlier, []byte("\n")) + 1
	fmt.Println("Filed as entry", number)
}

func appendTo(path string, entry []byte) error {
	ledger, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := ledger.Write(entry)
	closeErr := ledger.Close()
	return errors.Join(writeErr, closeErr)
}
