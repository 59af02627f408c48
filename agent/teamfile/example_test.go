package teamfile_test

import (
	"fmt"
	"log"

	"github.com/agx-framework/agx/agent/teamfile"
)

func ExampleLoad() {
	team, err := teamfile.Load("../../examples/expenses/team.yaml", teamfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range team.Agents {
		fmt.Println(team.Name, a.Name, a.Model)
	}
	// Output:
	// expenses receipt_reader gpt-6-luna
	// expenses policy_checker claude-haiku-5-5
	// expenses receipt_uploader claude-sonnet-5-5
}
