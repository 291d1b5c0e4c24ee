// A stand-in for the classic Power Automate API, built from public recordings and reports of the real one.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { text as readText } from "node:stream/consumers";
import { listen, respond, type Reply } from "../../support/http.ts";
import type { Scope } from "../../support/scope.ts";
import { sleep } from "../../support/wait.ts";
import type { Fault } from "./faults.ts";
import { defaultEnvironment, Flow, type FlowSpec, type Run } from "./model.ts";
import { answer, match, type Params, type Route } from "./routes.ts";
import type { Sign } from "./wire.ts";

export { around, connector, failures, succeeded } from "./failures.ts";
export { replies } from "./faults.ts";
export { defaultEnvironment, secured } from "./model.ts";
export { failedInvoice, finance, outage, people, threeEnvironments } from "./scenarios.ts";
export { button, callOf, requested, scheduled, securing, triggers } from "./triggers.ts";

const hour = 3_600_000;

export interface CloudOptions {
  /** Makes every page this short, whatever the client asks for. */
  pageSize?: number;
  delayMs?: number;
  /** How far the `Date` of its answers is behind. */
  clockLagMs?: number;
  /** Names the new run in the answer to a resubmit. The real service may or may not. */
  runIdHeader?: boolean;
  /** A resubmit of a resubmit names the first run, not its parent. The real service may do either. */
  linkToFirstRun?: boolean;
  /** A run comes without the version that it had, which only third parties report. */
  hidesVersions?: boolean;
  /** Where paging links, content links and callbacks point. Default: at this cloud. */
  pagingOrigin?: string;
  contentOrigin?: string;
  callbackOrigin?: string;
}

export interface Request {
  route: Route;
  params: Params;
  url: URL;
  token?: string;
  user?: string;
  headers: IncomingHttpHeaders;
  text: string;
  at: number;
}

export class Cloud {
  origin = "";
  readonly options: CloudOptions;
  readonly token: string = "owner-secret-flow-token";
  /** The audience of its tokens. */
  readonly resource: string = "https://service.flow.microsoft.com/";
  /** Signs content links, and so must never be seen in an answer or a log. */
  readonly signature = "SecretContentSignature";
  readonly callbackSignature = "SecretCallbackSignature";
  /** The user behind each valid token. */
  readonly users = new Map([[this.token, "owner"]]);
  /** By user, the environments that they administer. */
  readonly admins = new Map<string, string[]>();
  /** The address of the Dataverse organisation that its environments name. */
  organisation?: string;
  /** Display names by id. */
  readonly environments = new Map([[defaultEnvironment, "Contoso (default)"]]);
  readonly flows: Flow[] = [];
  readonly contents = new Map<string, unknown>();
  readonly requests: Request[] = [];
  /** The resubmits that started a run, whatever the client was told. */
  readonly resubmits: { run: Run; newRun: Run; user: string; at: number }[] = [];
  /** The same for the runs that were started by their trigger. */
  readonly starts: { run: Run; request: Request }[] = [];
  mostInFlight = 0;
  #inFlight = 0;
  #linkClockAhead = 0;
  readonly #faults = new Set<Fault>();

  constructor(options: CloudOptions) {
    this.options = options;
  }

  get args(): string[] {
    return ["--source", "power-automate", "--flow-api", this.origin];
  }

  get env(): Record<string, string> {
    return { FLOWDESK_FLOW_TOKEN: this.token };
  }

  addFlow(spec: FlowSpec): Flow {
    const flow = new Flow(spec);
    this.flows.push(flow);
    return flow;
  }

  /** Adds a fault, and returns the function that removes it. The first that applies strikes. */
  fault(fault: Fault): () => void {
    const own = { ...fault };
    this.#faults.add(own);
    return () => void this.#faults.delete(own);
  }

  requestsTo(route: Route): Request[] {
    return this.requests.filter((request) => request.route === route);
  }

  /** The time by which content links expire. */
  get linkClock(): number {
    return Date.now() + this.#linkClockAhead;
  }

  /** Ends every content link that has been handed out. */
  expireLinks(): void {
    this.#linkClockAhead += 5 * hour;
  }

  /** A link ends on the hour, three to four hours after it was made. */
  readonly sign: Sign = (path, content) => {
    const url = new URL(
      `/powerautomate/automations/direct/workflows/0${path}`,
      this.options.contentOrigin ?? this.origin,
    );
    const expiry = new Date((Math.floor(this.linkClock / hour) + 4) * hour).toISOString();
    url.search = `api-version=1&se=${encodeURIComponent(expiry)}&sv=1.0&sig=${this.signature}`;
    this.contents.set(url.pathname, content);
    const text = typeof content === "string" ? content : JSON.stringify(content);
    return { uri: url.href, contentSize: Buffer.byteLength(text) };
  };

  async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url!, this.origin);
    const token = incoming.headers.authorization?.replace(/^Bearer /, "");
    const user = token && this.users.get(token);
    const { headers, method } = incoming;
    const text = method === "POST" ? await readText(incoming).catch(() => "") : "";
    const request = { ...this.match(method!, url.pathname), url, token, user, headers, text, at: Date.now() };
    this.requests.push(request);
    this.mostInFlight = Math.max(this.mostInFlight, ++this.#inFlight);
    response.on("close", () => this.#inFlight--);

    const fault = this.#strike(request);
    if (this.options.delayMs) await sleep(this.options.delayMs);
    const early = fault?.afterEffect ? this.answer(request) : undefined;
    await fault?.until;
    response.setHeader("date", new Date(Date.now() - (this.options.clockLagMs ?? 0)).toUTCString());
    const reply = fault?.reply ?? early ?? this.answer(request);
    if (reply === "drop") response.destroy();
    else if (reply !== "hang") respond(response, typeof reply === "function" ? reply(url) : reply);
  }

  protected match(method: string, path: string): { route: Route; params: Params } {
    return match(method, path);
  }

  protected answer(request: Request): Reply {
    return answer(this, request);
  }

  #strike({ route, params }: Request): Fault | undefined {
    for (const fault of this.#faults) {
      if ((fault.on && fault.on !== route) || (fault.flow && fault.flow.id !== params.flow)) continue;
      if (fault.when && !fault.when()) continue;
      if (fault.times && --fault.times === 0) this.#faults.delete(fault);
      return fault;
    }
  }
}

export async function startCloud(scope: Scope, options: CloudOptions = {}): Promise<Cloud> {
  const cloud = new Cloud(options);
  cloud.origin = await listen(scope, (request, response) => cloud.handle(request, response));
  return cloud;
}
export * from "./history.ts";
export * from "./edits.ts";
export * from "./mending.ts";
