import { missingApprover, runaway, type Cloud } from "../../fakes/cloud/index.ts";
import type { Run } from "../../fakes/cloud/model.ts";
import { times, type Json } from "../../support/data.ts";
import type { Args } from "../../support/user.ts";
import type { Stage } from "../stage.ts";

/** People who correct runs, start flows and stop runaways, each with a double click. Their flows are their own. */
export class Menders {
  /** By invoice: the outcomes of the calls that sent it. */
  readonly outcomes = new Map<string, string[]>();
  readonly stops: { planId: string; runs: Run[] }[] = [];
  readonly #booking: ReturnType<typeof missingApprover>;
  readonly #runaway: ReturnType<typeof runaway>;

  constructor(cloud: Cloud) {
    this.#booking = missingApprover(cloud);
    this.#booking.flow.runs.length = 0;
    this.#runaway = runaway(cloud, 0);
  }

  async work(stage: Stage): Promise<void> {
    const [sends, stops] = times(2, () => stage.dice.fork());
    await Promise.all([
      stage.period.repeat(
        () => sends.between(1000, 3000),
        (round) => this.#send(stage, `INV-${round}`, round % 2 === 0),
      ),
      stage.period.repeat(
        () => stops.between(10_000, 20_000),
        () => this.#stop(stage),
      ),
    ]);
  }

  async #send({ caller, tally }: Stage, invoice: string, isCorrection: boolean): Promise<void> {
    const [{ flow }, approver] = [this.#booking, "ada@contoso.test"];
    // A cancelled run can be corrected too, and neither raises an alert nor joins a plan.
    const cancelled = () => flow.addRun({ status: "Cancelled", minutesAgo: 0.1, body: { invoice } });
    const what: Args = isCorrection
      ? { corrects: cancelled().id, patch: { approver } }
      : { body: { invoice, approver } };
    const args = { flow: flow.id, requestId: invoice, ...what };
    const answers: Json[] = await Promise.all(times(2, () => caller.call("run_flow", args, ["serviceRefused"])));
    const outcomes = answers.filter(Boolean).map(({ resubmission }) => resubmission.outcome);
    this.outcomes.set(invoice, outcomes);
    for (const outcome of outcomes) tally.add(`${isCorrection ? "corrections" : "starts"}, ${outcome}`);
  }

  async #stop({ caller, tally }: Stage): Promise<void> {
    const { flow } = this.#runaway;
    const runs = times(15, () => flow.addRun({ status: "Running", minutesAgo: 0.05 }));
    const args = { flow: flow.id, allRunning: true, expectedCount: runs.length, anyCount: true, keepOn: true };
    const [{ plan }] = await Promise.all(times(2, () => caller.call("cancel_flow_run", args)));
    this.stops.push({ planId: plan.id, runs });
    tally.add("emergency stops");
  }
}
