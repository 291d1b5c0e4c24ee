import { randomUUID } from "node:crypto";

export interface RunError {
  code: string;
  message: string;
}

export interface Action {
  name: string;
  status: string;
  code?: string;
  error?: RunError;
  /** What lies behind the signed `outputsLink`. A string is served as it is. */
  outputs?: unknown;
  /** For an action inside a loop: the loop's name and each iteration's result. */
  loop?: { name: string; iterations: Omit<Action, "name" | "loop">[] };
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
  /** Default for a failed run: the stock `ActionFailed`. */
  error?: RunError;
  code?: string;
  /** The run that this one repeats. */
  source?: Run;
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
    this.started = Date.now() - Math.round((spec.minutesAgo ?? 30) * 60_000);
    const took = spec.source ? 50 : 2700;
    this.ended = spec.endedMinutesAgo ? Date.now() - spec.endedMinutesAgo * 60_000 : this.started + took;
    this.status = spec.status ?? (spec.actions ? "Failed" : "Succeeded");
    const serial = String(++runsMade).padStart(11, "0");
    this.id = spec.id ?? `08584${9e12 - this.started}${serial}${runsMade % 7 ? "CU" : "cU"}14`;
  }

  get first(): Run {
    return this.spec.source?.first ?? this;
  }

  get actions(): Action[] {
    if (this.status === "Running") return [];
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
  /** Who may see it. Default: everybody. */
  users?: string[];
  /** How a resubmitted run ends. With `Running` it goes on until the test sets its `status`. */
  rerun?: { status: string; afterMs?: number; hidden?: boolean; actions?: Action[] };
}

export const defaultEnvironment = "Default-7d1c52a4-30be-4f6a-9c11-5be0a7e3d902";

export class Flow {
  readonly id: string;
  /** The parentheses, `=` and `#` catch a client that does not encode path segments. */
  readonly trigger = "When_an_item_arrives_(V3)_#=1";
  /** Newest first. */
  readonly runs: Run[] = [];
  readonly spec: FlowSpec;
  readonly name: string;
  readonly environment: string;
  state: string;
  rerun: NonNullable<FlowSpec["rerun"]>;

  constructor(spec: FlowSpec) {
    this.spec = spec;
    this.id = spec.id ?? randomUUID();
    this.name = spec.name;
    this.environment = spec.environment ?? defaultEnvironment;
    this.state = spec.state ?? "Started";
    this.rerun = spec.rerun ?? { status: "Succeeded", afterMs: 100 };
  }

  addRun(spec: RunSpec = {}): Run {
    const run = new Run(this, spec);
    const older = this.runs.findIndex((other) => other.started <= run.started);
    this.runs.splice(older < 0 ? this.runs.length : older, 0, run);
    return run;
  }

  /** Starts a new run with the old one's data. A test calls this to act as the portal. */
  resubmit(source: Run, { status, afterMs = 0, hidden = false, ...changes } = this.rerun): Run {
    const { actions, error, code } = { ...source.spec, ...changes };
    const run = this.addRun({ actions, error, code, status: afterMs ? "Running" : status, minutesAgo: 0, source });
    run.hidden = hidden;
    if (afterMs) setTimeout(() => run.status === "Running" && (run.status = status), afterMs).unref();
    return run;
  }

  allows(user: string): boolean {
    return this.spec.users?.includes(user) ?? true;
  }
}
