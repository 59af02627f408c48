// The API's shapes, as far as the viewer reads them. /openapi.json has them in full.

type Json = string | number | boolean | null | Json[] | JsonObject;
interface JsonObject {
  [key: string]: Json | undefined;
}

/** The keys that providers use for a source. */
interface Citation {
  url?: string;
  source?: string;
  title?: string;
  document_title?: string;
  filename?: string;
  file_id?: string;
  document_index?: number;
  start_page_number?: number;
  cited_text?: string;
  url_citation?: Citation;
}
/** A source in AGX's own shape. */
interface PortableSource {
  url?: string;
  title?: string;
  quote?: string;
}
interface Part {
  type: string;
  text?: string;
  citations?: (Citation | string)[];
  sources?: PortableSource[];
  image_url?: string;
  file_url?: string;
  name?: string;
  call_id?: string;
  arguments?: string;
  output?: string;
  is_error?: boolean;
  content?: Part[];
}
interface Message {
  msg_id?: string;
  role: string;
  content: Part[];
  team_agent?: string;
}
interface Usage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
  output_tokens: number;
}
interface Totals extends Usage {
  calls: number;
  failed: number;
  unpriced: number;
  simulated: number;
  usd: number;
  simulated_usd?: number;
}
interface Warning {
  code: string;
  message: string;
  path?: string;
}
interface Fault {
  kind: string;
  message: string;
  code?: string;
  path?: string;
  provider?: string;
}
interface Reply {
  messages?: Message[];
  embeddings?: number[][];
  warnings?: Warning[];
  conversation?: string;
  response_object?: { stop_reason?: string; provider_stop_reason?: string };
}
interface Call {
  id?: string;
  type: string;
  started_at: string;
  latency_ms: number;
  provider: string;
  model: string;
  status: string;
  position: number;
  usage: Usage;
  cost?: { usd: number };
  simulated?: boolean;
  reply_cache_hit?: boolean;
  run?: string;
  team?: string;
  agent?: string;
  input?: Message[];
  error?: Fault;
  response?: Reply;
}
interface StoredRequest {
  messages?: Message[];
  input?: string | string[];
  temperature?: number;
  maxTokens?: number;
  reasoning?: { effort?: string };
  schema?: Json;
  tools?: Json[];
}
interface Summary {
  id: string;
  owner?: string;
  title: string;
  model?: string;
  status?: string;
  updated_at: string;
  length: number;
  totals: Totals;
  forked_from?: string;
  forked_at?: number;
  metadata?: Record<string, string>;
}
interface Conversation extends Summary {
  messages: Message[];
  calls: Call[];
  runs?: string[];
}
interface TeamList {
  teams: string[];
  workflows?: string[];
}

interface Waiting {
  run: string;
  call: string;
  agent: string;
  tool: string;
  arguments: JsonObject;
  waits_for: string;
  question?: string;
  detail?: string;
  running?: boolean;
  since: string;
  step_kind?: string;
  until?: string;
  schema?: Json;
}
interface Run {
  id: string;
  team: string;
  status: string;
  reason?: string;
  detail?: string;
  error?: Fault;
  retry_at?: string;
  workflow?: boolean;
  wake_at?: string;
  signals?: string[];
  conversation: string;
  position?: number;
  elapsed_ms?: number;
  title: string;
  owner?: string;
  created_at: string;
  updated_at: string;
  steps: number;
  totals: Totals;
  messages?: Message[];
  waiting?: Waiting[];
  values?: Record<string, string>;
  sequence: number;
  imported?: boolean;
}
interface Attempt {
  provider: string;
  model: string;
  started_at: string;
  latency_ms: number;
  error?: Fault;
}
interface StreamEvent {
  eventName: string;
  indexes: { contentIndex: number };
  response: Reply;
  error?: Fault;
}
interface RunEvent extends StreamEvent {
  run: string;
  sequence: number;
  live?: boolean;
  agent?: string;
  inner?: boolean;
  at?: string;
  call?: string;
  replaces?: string;
  inbox_id?: string;
  step?: string;
  step_kind?: string;
  wake_at?: string;
  tool?: string;
  arguments?: JsonObject;
  waits_for?: string;
  route?: { next: string[]; instructions: string; message_to_human?: string };
  action?: string;
  by?: string;
  parent?: string;
  to?: string;
  question?: string;
  attempts?: Attempt[];
  totals?: Totals;
  status?: string;
  reason?: string;
  detail?: string;
}
interface UsageRow extends Totals {
  day: string;
  model?: string;
  provider?: string;
  owner?: string;
  key?: string;
  team?: string;
}
interface Model {
  name: string;
  type: string;
  closes?: string;
}
type Outcome = "passed" | "failed" | "error" | "pending";
interface Expense {
  usd: number;
  usd_per_trial: number;
  unpriced?: number;
  median_seconds: number;
  p95_seconds: number;
}
interface Score extends Expense {
  model: string;
  passed: number;
  failed: number;
  errors: number;
  pending?: number;
  rate: number;
  interval: [number, number];
  cases: number;
  repeat: number;
  every_time: number;
  flaky?: string[];
  baseline?: string;
}
interface Comparison {
  a: string;
  b: string;
  difference: number;
  interval: [number, number];
  p: number;
  cases: number;
  regressions: number;
  improvements: number;
  conclusion: string;
}
/** It is an eval.Result. */
interface Evaluation {
  id: string;
  name?: string;
  status: string;
  created_at: string;
  totals: Totals;
  models: Score[];
  comparisons: Comparison[];
  stored?: Expense;
  judge?: { model: string; totals: Totals };
  notes?: string[];
}
interface Output {
  text: string;
  calls?: { name: string; arguments?: JsonObject | string }[];
  model?: string;
  run?: string;
  usd: number;
  unpriced?: boolean;
  seconds: number;
  warnings?: string[];
}
interface Finding {
  check: string;
  outcome: Outcome;
  detail?: string;
  judge?: string;
}
interface Trial {
  repeat: number;
  outcome: Outcome;
  output: Output;
  error?: Fault;
  checks?: Finding[];
}
/** viewer_pair.go describes it. */
interface PairedCase {
  name: string;
  prompt: string;
  change?: "regressed" | "improved";
  stored?: Output;
  trials: Trial[][];
  cut?: boolean;
}
/** viewer_evaluations.go describes it. */
interface EvaluationPage {
  evaluation: Evaluation;
  flaky: number[];
  pair: { left: string; right: string };
  counts: Record<string, number | undefined>;
  cases: PairedCase[];
  page: number;
  pages: number;
}

interface Caller {
  key?: string;
  name?: string;
  owner: string;
  scopes: string[];
}
interface ApiKey {
  id: string;
  name?: string;
  owner: string;
  scopes: string[];
  models?: string[];
  teams?: string[];
  values?: Record<string, string>;
  per_minute?: number;
  cap_usd?: number;
  cap_period?: "day" | "month";
  cap_resets_at?: string;
  spent_usd?: number;
  expires_at?: string;
  revoked_at?: string;
}

/** An element, or text if it has no tag. */
interface MarkdownNode {
  tag?: string;
  text?: string;
  attributes?: Record<string, string>;
  children?: MarkdownNode[];
}
interface Pulse {
  eventName: "viewer.pulse";
  changed: boolean;
  waiting: number;
}

// The viewer's own.

/** What tabs tell each other about the connection that they share. */
type Bulletin =
  | { type: "pulse"; pulse: Pulse }
  | { type: "event"; event: RunEvent }
  | { type: "lost" | "roll call" }
  | { type: "follows"; tab: string; runs: Record<string, number>; isNew: boolean };

/** What a page is given. */
interface View {
  id: string;
  query: URLSearchParams;
  /** Ends when the reader leaves the page. */
  signal: AbortSignal;
  /** Runs a step once the page is drawn. It is told whether the reader has come back to a place that they left. */
  whenShown(step: (isReturn: boolean) => void): void;
}
type Child = Node | string | false | undefined;

/** A piece of a list that is drawn once, and kept for as long as its key is. */
interface Entry {
  key: string;
  draw(): HTMLElement;
}

/** A file as a request has it. */
interface Upload {
  originalname?: string;
  base64?: string;
  url?: string;
}
/** What a person sends in one turn. */
interface Outgoing {
  text: string;
  files: Upload[];
  results?: Part[];
  /** The model that gets it if the settings name none. */
  model?: string;
  /** It asks for another reply than the one that the reply cache may have. */
  noReplyCache?: boolean;
  /** For a team: whether it cuts the present reply short, and the values of a run that it starts. */
  interrupts?: boolean;
  values?: Record<string, string>;
  /** The same for each attempt to send it. */
  key: string;
}

interface JSON {
  rawJSON?(text: string): Json;
  isRawJSON?(value: Json | undefined): boolean;
}
