// The API's shapes, as far as the viewer reads them. /openapi.json has them in full.

interface Part {
  type: string; text?: string; image_url?: string; file_url?: string; name?: string; call_id?: string;
  arguments?: string; output?: string; is_error?: boolean; content?: Part[];
}
interface Message { msg_id?: string; role: string; content: Part[] }
interface Usage { input_tokens: number; cache_creation_input_tokens: number; cache_read_input_tokens: number; output_tokens: number }
interface Totals extends Usage { calls: number; failed: number; unpriced: number; simulated: number; usd: number; simulated_usd?: number }
interface Warning { code: string; message: string; path?: string }
interface Fault { kind: string; message: string; path?: string; provider?: string }
interface Reply { messages?: Message[]; usage?: Usage; warnings?: Warning[]; cost?: { usd: number }; conversation?: string }
interface Call {
  started_at: string; latency_ms: number; provider: string; model: string; status: string; position: number; usage: Usage;
  cost?: { usd: number }; simulated?: boolean; agent?: string; input?: Message[]; error?: Fault; response?: Reply;
}
interface Summary {
  id: string; title: string; model?: string; status?: string; updated_at: string; length: number; totals: Totals;
  forked_from?: string; forked_at?: number; metadata?: Record<string, string>;
}
interface Conversation extends Summary { messages: Message[]; calls: Call[]; runs?: string[] }
interface Waiting { run: string; call: string; agent: string; tool: string; arguments: object; waits_for: string; question?: string; detail?: string; running?: boolean; since: string }
interface Run {
  id: string; team: string; status: string; reason?: string; detail?: string; error?: Fault; retry_at?: string; conversation: string; title: string; owner?: string;
  updated_at: string; steps: number; totals: Totals; waiting?: Waiting[]; sequence: number;
}
interface Attempt { provider: string; model: string; started_at: string; latency_ms: number; error?: Fault }
interface StreamEvent { eventName: string; indexes: { contentIndex: number }; response: Reply; error?: Fault }
interface RunEvent extends StreamEvent {
  sequence: number; live?: boolean; agent?: string; at?: string; call?: string; replaces?: string; tool?: string; arguments?: object; waits_for?: string;
  route?: { next: string[]; instructions: string; message_to_human?: string }; action?: string; by?: string;
  parent?: string; to?: string; question?: string;
  attempts?: Attempt[]; totals?: Totals; status?: string; reason?: string; detail?: string;
}
interface UsageRow extends Totals { day: string; model: string }

/** What a page is given. Its signal ends when the reader leaves it. */
interface View { id: string; query: URLSearchParams; signal: AbortSignal }
type Child = Node | string | false | undefined;

interface JSON { rawJSON?(text: string): object }
