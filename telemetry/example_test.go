package telemetry_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/telemetry"
)

func Example() {
	exporter := tracetest.NewInMemoryExporter()
	provider := trace.NewTracerProvider(trace.WithSyncer(exporter))

	tracing := telemetry.New(telemetry.Options{TracerProvider: provider})
	client := agxtest.Script(agxtest.Reply{Text: "Hello."}).Client().With(tracing.Middleware())

	req := &agx.Request{Messages: []agx.Message{agx.User("Hi.")}}
	if _, err := client.Do(context.Background(), req); err != nil {
		log.Fatal(err)
	}
	fmt.Println(exporter.GetSpans()[0].Name)
	// Output: chat script
}
