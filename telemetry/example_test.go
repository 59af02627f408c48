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
	tracing := telemetry.New(telemetry.Options{TracerProvider: trace.NewTracerProvider(trace.WithSyncer(exporter))})
	client := agxtest.Script(agxtest.Reply{Text: "Hello."}).Client().With(tracing.Middleware())

	if _, err := client.Do(context.Background(), &agx.Request{Messages: []agx.Message{agx.User("Hi.")}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(exporter.GetSpans()[0].Name)
	// Output: chat script
}
