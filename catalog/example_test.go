package catalog_test

import (
	"fmt"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
)

func ExampleCatalog_With() {
	models := catalog.Default().With(agx.ModelInfo{Name: "llama3:8b", Aliases: []string{"llama"}, ContextWindow: 8192})
	model, known := models.Lookup("llama")
	fmt.Println(model.Name, model.ContextWindow, known)

	_, known = catalog.Default().Lookup("llama")
	fmt.Println(known)
	// Output:
	// llama3:8b 8192 true
	// false
}
