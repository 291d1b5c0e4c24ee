import { times, type Json } from "../../support/data.ts";
import type { Args } from "../../support/user.ts";
import { sleep } from "../../support/wait.ts";
import type { Stage } from "../stage.ts";
import type { Tenant } from "./tenant.ts";

export function isCollecting(report: Json): boolean {
  return report?.incomplete?.some(({ loading }: Json) => loading) ?? false;
}

/** People who start plans that overlap, stop and resume some, and release what is held. */
export class Planners {
  /** The ids of the plans that were started. */
  readonly started: string[] = [];
  /** Every plan as it stood at every look. */
  readonly seen: Json[] = [];
  readonly #unfinished = new Set<string>();
  readonly #stage: Stage;
  readonly #tenant: Tenant;

  constructor(stage: Stage, tenant: Tenant) {
    this.#stage = stage;
    this.#tenant = tenant;
  }

  async work(): Promise<void> {
    const { period } = this.#stage;
    const planning = times(2, () => {
      const dice = this.#stage.dice.fork();
      return period.repeat(
        () => dice.between(4000, 14_000),
        async (round) => {
          const [isNarrow, { id: flow }] = [dice.chance(0.25), dice.pick(this.#tenant.flows)];
          const plan = await this.#start(isNarrow ? { flow } : {});
          if (plan && round % 2) await this.#interrupt(plan, dice.between(200, 1500));
        },
      );
    });
    const tending = period.repeat(
      () => 4000,
      () => this.#tend(),
    );
    await Promise.all([...planning, tending]);
  }

  /** Brings all plans to their end, and then mends what is left with a last one. */
  async finish(): Promise<void> {
    await this.#tendToTheEnd();
    await this.#start({});
    await this.#tendToTheEnd();
  }

  async #start(filter: Args): Promise<Json> {
    const { caller, tally } = this.#stage;
    // A failure that is yet to come may be one to leave alone, so the plan ends before now.
    const until = new Date(Date.now() - (this.#stage.period.isOn ? 3500 : 0)).toISOString();
    let report = await caller.call("plan_resubmission", { ...filter, until, exclude: this.#tenant.leftAlone });
    // Nobody waits for ever. A plan that never gets its runs is left to the checks.
    for (const deadline = Date.now() + 20_000; isCollecting(report) && Date.now() < deadline;) {
      await sleep(300);
      report = await caller.call("resubmission_status", { planId: report.plan.id });
    }
    if (!report?.plan.count) return undefined;
    const { plan } = report;
    if (!(await this.#act("start_resubmission", { planId: plan.id, expectedCount: plan.count }))) return undefined;
    this.started.push(plan.id);
    this.#unfinished.add(plan.id);
    tally.add("plans");
    if (report.overlaps) tally.add("plans that overlapped another");
    return plan;
  }

  async #interrupt(plan: Json, pauseMs: number): Promise<void> {
    await sleep(pauseMs);
    const stopped = await this.#act("stop_resubmission", { planId: plan.id });
    if (stopped?.state !== "stopped") return;
    await sleep(pauseMs);
    await this.#act("start_resubmission", { planId: plan.id, expectedCount: plan.count });
    this.#stage.tally.add("plans stopped and resumed");
  }

  async #tend(): Promise<void> {
    for (const planId of this.#unfinished) {
      const plan = await this.#act("resubmission_status", { planId });
      if (plan?.state === "done") this.#unfinished.delete(planId);
      if (plan?.state !== "running" || !plan.held) continue;
      await this.#act("release_resubmission", { planId }, ["groupNotFound"]);
      this.#stage.tally.add("releases of held runs");
    }
  }

  /** Gives up in the end, and leaves it to the checks to name the plans that are stuck. */
  async #tendToTheEnd(): Promise<void> {
    for (const deadline = Date.now() + 120_000; this.#unfinished.size && Date.now() < deadline; await sleep(500)) {
      await this.#tend();
    }
  }

  async #act(tool: string, args: Args, expected?: string[]): Promise<Json> {
    const plan = (await this.#stage.caller.call(tool, args, expected))?.plan;
    if (plan) this.seen.push(plan);
    return plan;
  }
}
