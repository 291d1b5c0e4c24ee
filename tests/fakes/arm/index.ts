// A stand-in for Azure Resource Manager, after Microsoft's specifications and their examples: Microsoft.Logic 2019-05-01
// and Microsoft.Web 2023-12-01. It shares the fake cloud's flows, runs, faults and signed links.
import { listen, type Reply } from "../../support/http.ts";
import type { Scope } from "../../support/scope.ts";
import { Cloud, type CloudOptions, type Request } from "../cloud/index.ts";
import type { Flow, FlowSpec, Run } from "../cloud/model.ts";
import type { Role } from "./roles.ts";
import { answer, match } from "./routes.ts";
import { firstVersion } from "./wire.ts";

export { hostError } from "./wire.ts";

export const subscription = "3f9a6c1e-52bd-4e07-a8c4-d61b07e5f2ac";

export interface WorkflowSpec extends FlowSpec {
  group?: string;
  /** The Standard app that holds it. Without one it is a Consumption workflow. */
  app?: string;
  stateless?: boolean;
}

export class Arm extends Cloud {
  override readonly token: string = "owner-secret-arm-token";
  override readonly resource = "https://management.azure.com/";
  override readonly users = new Map([[this.token, "owner"]]);
  /** The subscriptions' names by id. */
  override readonly environments = new Map([[subscription, "Contoso Integration"]]);
  /** By user. Whoever has no entry is an Owner. */
  readonly roles = new Map<string, Role[]>();
  readonly stoppedApps = new Set<string>();
  /** By the new run: the one that it repeats from a step on. */
  readonly previousRuns = new Map<Run, Run>();

  #version = firstVersion;
  /** Of the runs that were there before an edit. */
  readonly #versions = new Map<Run, string>();
  /** Microsoft documents the original version, and a report has the newest. */
  resubmitsRun: "original" | "newest" = "original";

  override get args(): string[] {
    return ["--source", "logic-apps", "--arm-api", this.origin];
  }

  override get env(): Record<string, string> {
    return { FLOWDESK_ARM_TOKEN: this.token };
  }

  override addFlow(spec: WorkflowSpec): Flow {
    const { environment = subscription, group = "Integration-RG", app } = spec;
    const name = spec.name.replaceAll(" ", "-");
    const parent = app ? `Microsoft.Web/sites/${app}` : "Microsoft.Logic";
    const id = `/subscriptions/${environment}/resourceGroups/${group}/providers/${parent}/workflows/${name}`;
    return super.addFlow({ ...spec, id, name, environment });
  }

  /** Saves a new version of every workflow. */
  edit(version: string): void {
    for (const run of this.flows.flatMap((flow) => flow.runs)) this.#versions.set(run, this.versionOf(run));
    this.#version = version;
  }

  versionOf(run: Run): string {
    const { source } = run.spec;
    const inherited = source && this.resubmitsRun === "original" ? this.#versions.get(source) : undefined;
    // A newer version has a smaller name.
    const edits = run.flow.versions.findIndex(({ saved }) => saved === run.version.saved);
    return this.#versions.get(run) ?? inherited ?? (edits > 0 ? `0858411122233344${1000 - edits}` : this.#version);
  }

  /** Acts as the portal. The new run is not known to name the old one in its trigger, too. */
  resubmitFromStep(run: Run): Run {
    const newRun = run.flow.addRun({ minutesAgo: 0, body: run.spec.body });
    this.previousRuns.set(newRun, run);
    return newRun;
  }

  protected override match(method: string, path: string) {
    return match(this, method, path);
  }

  protected override answer(request: Request): Reply {
    return answer(this, request);
  }
}

/** A definition's step that runs another workflow: by its resource id or, within a Standard app, by its name. */
export function callOfWorkflow(child: Flow) {
  const id = (child.spec as WorkflowSpec).app ? child.name : child.id.toLowerCase();
  return { type: "Workflow", inputs: { host: { triggerName: child.trigger, workflow: { id } } } };
}

export async function startArm(scope: Scope, options: CloudOptions = {}): Promise<Arm> {
  const arm = new Arm(options);
  arm.origin = await listen(scope, (request, response) => arm.handle(request, response));
  return arm;
}
