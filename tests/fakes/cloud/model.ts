import { randomUUID } from "node:crypto";

export interface RunError {
  code: string;
  message: string;
}

/** Content that the maker has secured: its link has `secureData` and no address. */
export const secured = Symbol("secured");

export interface Action {
  name: string;
  status: string;
  code?: string;
  error?: RunError;
  /** What lies behind the signed `outputsLink`. A string is served as it is. */
  outputs?: unknown;
  inputs?: unknown;
  /** When it began and ended, in milliseconds from the run's start. Default: one after the other, 1 ms each. */
  during?: [number, number];
  canResubmit?: boolean;
  /** For an action inside a loop: the loop's name and each iteration's result. */
  loop?: { name: string; iterations: Iteration[] };
}

export interface Iteration extends Omit<Action, "name" | "loop"> {
  /** In nested loops: each loop's index by its name, outermost first. */
  indexes?: Record<string, number>;
}

export interface RunSpec {
  id?: string;
  /** Default: Failed if there are `actions`, else Succeeded. */
  status?: string;
  minutesAgo?: number;
  /** Default: a moment after its start. */
  endedMinutesAgo?: number;
  /** In the order in which they ran; see `failures`. */
  actions?: Action[];
  /** What it shows while it is running. */
  stepsSoFar?: Action[];
  /** Default for a failed run: the stock `ActionFailed`. */
  error?: RunError;
  code?: string;
  /** The run that this one repeats. */
  source?: Run;
  /** The `body` of the trigger's outputs, which come with headers; see `triggers`. */
  body?: unknown;
  /** The trigger's whole outputs instead: any content, `secured`, or null for no link. */
  triggerOutputs?: unknown;
  /** Default: the parent's, or one that the service makes up. */
  trackingId?: string;
  /** The run that called this one. It starts a moment after its parent, unless `minutesAgo` says otherwise. */
  parent?: Run;
}

let runsMade = 0;

export class Run {
  readonly id: string;
  readonly flow: Flow;
  readonly started: number;
  readonly ended: number;
  readonly spec: RunSpec;
  status: string;
  /** Reads do not show it yet, as can happen just after a resubmit. */
  hidden = false;

  constructor(flow: Flow, spec: RunSpec) {
    this.flow = flow;
    this.spec = spec;
    const called = spec.parent && spec.minutesAgo === undefined ? spec.parent.started + 100 : undefined;
    this.started = called ?? Date.now() - Math.round((spec.minutesAgo ?? 30) * 60_000);
    const took = spec.source || spec.parent ? 50 : 2700;
    this.ended = spec.endedMinutesAgo ? Date.now() - spec.endedMinutesAgo * 60_000 : this.started + took;
    this.status = spec.status ?? (spec.actions ? "Failed" : "Succeeded");
    const serial = String(++runsMade).padStart(11, "0");
    this.id = spec.id ?? `08584${9e12 - this.started}${serial}${runsMade % 7 ? "CU" : "cU"}14`;
  }

  get first(): Run {
    return this.spec.source?.first ?? this;
  }

  get trackingId(): string {
    return this.spec.trackingId ?? this.spec.parent?.trackingId ?? `08585${this.id.slice(5)}`;
  }

  get triggerOutputs(): unknown {
    const { triggerOutputs, body } = this.spec;
    const headers = { "Content-Type": "application/json", "Set-Cookie": "ARRAffinity=SecretHeaderValue" };
    return triggerOutputs === undefined ? { headers, body } : triggerOutputs;
  }

  /** A run keeps the version that it began with. */
  get version(): Version {
    return this.flow.versions.findLast(({ saved }) => saved <= this.started) ?? this.flow.versions[0];
  }

  get actions(): Action[] {
    if (this.status === "Running") return this.spec.stepsSoFar ?? [];
    const repeatsSuccessfully = this.spec.source && this.status === "Succeeded";
    return (!repeatsSuccessfully && this.spec.actions) || [{ name: "Compose", status: "Succeeded", code: "OK" }];
  }
}

export interface FlowSpec {
  id?: string;
  name: string;
  environment?: string;
  /** Decides which list request shows it. */
  ownership?: "own" | "shared" | "solution";
  state?: string;
  suspensionReason?: string;
  /** Its trigger's latest check failed, which makes no run. */
  triggerError?: RunError;
  /** Its trigger's latest checks, newest first. Default: one, which was skipped or had the `triggerError`. */
  checks?: Check[];
  /** The Entra id of its creator, whom a list then names too. */
  owner?: string;
  coOwners?: { id: string; type: "User" | "Group" }[];
  /** Who may see it. Default: everybody. */
  users?: string[];
  /** Who may read its runs, of those who see it listed. Default: all of them. */
  runReaders?: string[];
  /** Default: one connector trigger, and no steps. */
  definition?: { triggers?: Record<string, object>; actions?: Record<string, object> };
  /** More for the answer about this one flow, such as `connectionReferences`, `creator` or `lastModifiedTime`. */
  properties?: object;
  /** What the flow's Response step answers a caller. Default: an empty 202. */
  response?: { status: number; body?: unknown };
  /** How a resubmitted run ends. With `Running` it goes on until the test sets its `status`. */
  rerun?: { status: string; afterMs?: number; hidden?: boolean; actions?: Action[] };
}

export interface Version extends Pick<FlowSpec, "definition" | "properties"> {
  saved: number;
}

/** One time that a trigger looked for work. */
export interface Check extends Pick<Action, "status" | "code" | "error" | "outputs"> {
  minutesAgo: number;
}

export const defaultEnvironment = "Default-7d1c52a4-30be-4f6a-9c11-5be0a7e3d902";

export class Flow {
  readonly id: string;
  /** What a parent's definition calls it by; see `callOf`. */
  readonly entityId: string = randomUUID();
  readonly trigger: string;
  /** Newest first. */
  readonly runs: Run[] = [];
  readonly spec: FlowSpec;
  readonly name: string;
  readonly environment: string;
  state: string;
  rerun: NonNullable<FlowSpec["rerun"]>;
  #earlier: Version[] = [];
  #saved = Date.parse("2026-01-12T09:30:00.5Z");

  constructor(spec: FlowSpec) {
    this.spec = spec;
    this.id = spec.id ?? randomUUID();
    this.name = spec.name;
    // The parentheses, `=` and `#` catch a client that does not encode path segments.
    this.trigger = Object.keys(spec.definition?.triggers ?? {})[0] ?? "When_an_item_arrives_(V3)_#=1";
    this.environment = spec.environment ?? defaultEnvironment;
    this.state = spec.state ?? "Started";
    this.rerun = spec.rerun ?? { status: "Succeeded", afterMs: 100 };
  }

  /** Oldest first. The newest is what `spec` says. */
  get versions(): Version[] {
    const { definition, properties } = this.spec;
    const saved = (properties as { lastModifiedTime?: string } | undefined)?.lastModifiedTime;
    return [...this.#earlier, { saved: saved ? Date.parse(saved) : this.#saved, definition, properties }];
  }

  get definition() {
    return this.definitionOf(this.spec);
  }

  definitionOf({ definition }: Pick<Version, "definition">) {
    return { triggers: { [this.trigger]: { type: "OpenApiConnection" } }, actions: {}, ...definition };
  }

  /** Saves a new version, and gives the time of that. */
  edit(minutesAgo: number, changes: Omit<Version, "saved">): number {
    this.#earlier = this.versions;
    Object.assign(this.spec, changes);
    return (this.#saved = Date.now() - minutesAgo * 60_000);
  }

  /** Drops the runs that started more than this many days ago, as the service does after 28. */
  forget(days = 28): void {
    const first = this.runs.findIndex((run) => run.started < Date.now() - days * 86_400_000);
    if (first >= 0) this.runs.length = first;
  }

  addRun(spec: RunSpec = {}): Run {
    const run = new Run(this, spec);
    const older = this.runs.findIndex((other) => other.started <= run.started);
    this.runs.splice(older < 0 ? this.runs.length : older, 0, run);
    return run;
  }

  /** Starts a new run with the old one's data. A test calls this to act as the portal. */
  resubmit(source: Run, rerun = this.rerun): Run {
    const { actions, error, code, body, triggerOutputs } = source.spec;
    return this.start({ actions, error, code, body, triggerOutputs, source }, rerun);
  }

  start(spec: RunSpec, { status, afterMs = 0, hidden = false, ...changes } = this.rerun): Run {
    const run = this.addRun({ ...spec, ...changes, status: afterMs ? "Running" : status, minutesAgo: 0 });
    run.hidden = hidden;
    if (afterMs) setTimeout(() => run.status === "Running" && (run.status = status), afterMs).unref();
    return run;
  }

  allows(user: string): boolean {
    return this.spec.users?.includes(user) ?? true;
  }
}
