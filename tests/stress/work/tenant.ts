import { around, connector, triggers, type Cloud } from "../../fakes/cloud/index.ts";
import type { Action, Flow, Run } from "../../fakes/cloud/model.ts";
import { times } from "../../support/data.ts";
import type { Dice } from "../dice.ts";
import type { Stage } from "../stage.ts";

const rerunMs = 100;

export interface Outage {
  /** The step that fails. No two outages share it, so each is a cause of its own. */
  step: string;
  /** Nobody resubmits it, since an outage that is wholly mended before it is noticed rightly raises no alert. */
  leftAlone: Run;
}

/** Flows in which runs keep arriving, and outages come and go. */
export class Tenant {
  readonly flows: Flow[];
  readonly outages: Outage[] = [];
  readonly #failing = new Map<Flow, Action[]>();
  #invoices = 100_000;

  constructor(cloud: Cloud) {
    this.flows = times(8, (index) => cloud.addFlow({ name: `Sync ${index + 1}` }));
    for (const flow of this.flows) times(20, (index) => this.#addRun(flow, 600 - index * 30));
  }

  get runs(): Run[] {
    return this.flows.flatMap((flow) => flow.runs);
  }

  /** The failures that people may resubmit. */
  get failures(): Run[] {
    return this.runs.filter((run) => run.status === "Failed" && !this.leftAlone.includes(run.id));
  }

  get leftAlone(): string[] {
    return this.outages.map(({ leftAlone }) => leftAlone.id);
  }

  async live(stage: Stage): Promise<void> {
    await Promise.all([this.#addRuns(stage, stage.dice.fork()), this.#addOutages(stage, stage.dice.fork())]);
    // Every flow is seen to work again.
    for (const flow of this.flows) this.#addRun(flow, 0);
  }

  #addRuns({ period }: Stage, dice: Dice): Promise<void> {
    return period.repeat(
      () => dice.between(100, 500),
      () => {
        const [run, takesMs] = [this.#addRun(dice.pick(this.flows)), dice.between(1000, 8000)];
        if (!dice.chance(0.15) || run.status !== "Succeeded") return;
        run.status = "Running";
        setTimeout(() => (run.status = "Succeeded"), takesMs);
      },
    );
  }

  #addOutages({ period, tally }: Stage, dice: Dice): Promise<void> {
    return period.repeat(
      () => dice.between(5000, 12_000),
      async (round) => {
        const step = `Post_to_ledger_${round + 1}_of_ERP`;
        const actions = around(connector(step, 503, "ServiceUnavailable", "The ERP service is unavailable."));
        const flows = [...new Set(times(3, () => dice.pick(this.flows)))];
        for (const flow of flows) {
          this.#failing.set(flow, actions);
          flow.rerun = { status: "Failed", afterMs: rerunMs, actions };
        }
        const [leftAlone] = flows.flatMap((flow) => times(dice.between(4, 10), () => this.#addRun(flow)));
        this.outages.push({ step, leftAlone });
        tally.add("outages");

        await period.pause(dice.between(6000, 14_000));
        this.#failing.clear();
        for (const flow of flows) flow.rerun = { status: "Succeeded", afterMs: rerunMs };
      },
    );
  }

  /** By default it began three seconds ago, and so has just ended. Each has its own subject, so none is superseded. */
  #addRun(flow: Flow, minutesAgo = 0.05): Run {
    return flow.addRun({ minutesAgo, body: triggers.invoice(++this.#invoices), actions: this.#failing.get(flow) });
  }
}
