// Command ledger is the team file's upload tool. It adds the JSON on standard
// input to $LEDGER_FILE, or ledger.jsonl, and prints the entry's number.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	path := cmp.Or(os.Getenv("LEDGER_FILE"), "ledger.jsonl")
	receipt, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	earlier, _ := os.ReadFile(path) // there may be no ledger yet
	ledger, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = ledger.Write(receipt)
	}
	if err = cmp.Or(err, ledger.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("Filed as entry", bytes.Count(earlier, []byte("\n"))+1)
}
