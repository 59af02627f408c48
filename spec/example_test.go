package spec_test

import (
	"fmt"
	"io/fs"
	"log"

	"github.com/agx-framework/agx/spec"
)

func Example() {
	names, err := fs.Glob(spec.Files, "*")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
	// Output: [event.schema.json message.schema.json request.schema.json response.schema.json]
}
