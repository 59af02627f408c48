// What a client does with the generated types. Each line under @ts-expect-error would compile if a type were any.

import type { components, paths } from "./agx.js";

type Schemas = components["schemas"];
type Send = paths["/api/v1/requests"]["post"];
type Request = Send["requestBody"]["content"]["application/json"];
type Reply = Send["responses"][200]["content"]["application/json"];
type Part = Schemas["message"]["content"][number];

export function describe(part: Part): string {
  // @ts-expect-error Only some parts have text.
  void part.text;
  switch (part.type) {
    case "text":
    case "json":
    case "reasoning":
      // @ts-expect-error It has no image.
      void part.image_url;
      return part.text;
    case "image":
      return part.image_url;
    case "file":
      return part.name ?? part.file_url;
    case "tool_call":
      // @ts-expect-error The arguments are text.
      part.arguments satisfies number;
      return part.name + part.call_id + part.arguments;
    case "tool_result":
      return part.output + (part.content ?? []).map(describe).join();
    case "provider":
      return part.origin?.api ?? "";
    default:
      return part satisfies never;
  }
}

// @ts-expect-error A text part needs its text.
export const wordless: Part = { type: "text" };
// @ts-expect-error There is no such type.
export const video: Part = { type: "video", text: "" };

export function measure(reply: Reply): number {
  // @ts-expect-error A transcription has no usage.
  void reply.usage;
  if ("embeddings" in reply) return reply.embeddings[0]?.[0] ?? reply.usage.input_tokens;
  if ("role" in reply) return reply.segments?.[0]?.end ?? reply.content.map(describe).length;

  // @ts-expect-error There is no such reason.
  void (reply.response_object?.stop_reason === "tired");
  // @ts-expect-error A cost is a number.
  reply.cost?.usd satisfies string | undefined;
  return reply.messages.flatMap((message) => message.content).map(describe).length + reply.usage.output_tokens;
}

export function show(event: Schemas["event"]): string {
  // @ts-expect-error Only one event has an error.
  void event.error;
  // @ts-expect-error There is no such event.
  void (event.eventName === "stream.text");
  switch (event.eventName) {
    case "stream.text.delta":
      // @ts-expect-error Its part is text.
      void event.response.messages[0].content[0].arguments;
      return event.indexes.contentIndex.toFixed() + event.response.messages[0].content[0].text;
    case "stream.tool_call.done":
      return event.response.messages[0].content[0].arguments;
    case "stream.completed":
      return measure(event.response).toFixed() + event.response.usage.output_tokens.toFixed();
    case "stream.error":
      return event.error.kind + event.error.message;
    default:
      return event.eventName;
  }
}

export function follow(event: Schemas["RunEvent"]): string {
  // @ts-expect-error Only some events have a status.
  event.status satisfies string;
  switch (event.eventName) {
    case "stream.text.delta":
      return event.response.messages[0].content[0].text;
    case "model.replied":
      return event.response.messages.flatMap((message) => message.content.map(describe)).join();
    case "run.waiting":
      return event.call.concat(event.tool, event.waits_for);
    case "timer.set":
      return event.call.concat(event.wake_at);
    case "run.ended":
      return event.status satisfies "completed" | "stopped" | "failed" | "cancelled";
    default:
      return event.run + event.sequence.toFixed();
  }
}

export const request: Request = {
  model: "gpt-6-luna",
  messages: [{ role: "user", content: [{ type: "text", text: "Hi", cache: { ttl: "1h" } }] }],
  schema: { type: "object", required: ["total"] },
  tools: [{ name: "look", parameters: { type: "object" } }],
  providerOptions: { claude: { top_k: 5 } },
  stop: ["END"],
};
// @ts-expect-error A temperature is a number.
export const warm: Request = { ...request, temperature: "warm" };
// @ts-expect-error There is no such role.
export const robot: Request = { messages: [{ role: "robot", content: [] }] };

export const change: Schemas["KeyLimits"] = { cap_usd: 5, cap_period: null, models: null, teams: ["desk"] };
// @ts-expect-error There is no such period.
export const weekly: Schemas["KeyRequest"] = { cap_usd: 5, cap_period: "week" };
