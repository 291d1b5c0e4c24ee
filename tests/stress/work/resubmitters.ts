import type { Run } from "../../fakes/cloud/model.ts";
import { times, type Json } from "../../support/data.ts";
import { named } from "../../support/tenant.ts";
import type { Args } from "../../support/user.ts";
import type { CloudFaults } from "../faults/cloud.ts";
import type { Stage } from "../stage.ts";
import type { Tenant } from "./tenant.ts";

/** Somebody else may have been quicker. `serviceRefused` passes on the 429 that such a person got. */
const expected = ["alreadySucceeded", "stillRunning", "serviceRefused"];

/** People who resubmit single runs, whether or not a plan has them too. */
export class Resubmitters {
  /** The `resubmission` of every answer. */
  readonly answers: Json[] = [];
  /** The ids of the runs for which a second sending was asked. */
  readonly askedAgain = new Set<string>();
  readonly #stage: Stage;
  readonly #tenant: Tenant;
  readonly #faults: CloudFaults;

  constructor(stage: Stage, tenant: Tenant, faults: CloudFaults) {
    this.#stage = stage;
    this.#tenant = tenant;
    this.#faults = faults;
  }

  async work(): Promise<void> {
    const { period, cloud } = this.#stage;
    const [clicks, retries] = times(2, () => this.#stage.dice.fork());
    const clicking = period.repeat(
      () => clicks.between(300, 1500),
      async () => {
        const sent = new Set(cloud.resubmits.map(({ run }) => run));
        const mayBeSent = clicks.chance(0.25);
        const run = clicks.pick(this.#tenant.failures.filter((run) => mayBeSent || !sent.has(run)));
        if (run) await Promise.all(times(clicks.between(1, 3), () => this.#resubmit(run)));
      },
    );
    const askingAgain = period.repeat(
      () => retries.between(3000, 8000),
      () => this.#askAgain(),
    );
    await Promise.all([clicking, askingAgain]);
  }

  /** As somebody does who has looked into the portal, and seen that an `unknown` never started. */
  async #askAgain(): Promise<void> {
    const run = this.#tenant.failures.find(({ id }) => this.#faults.swallowed.has(id) && !this.askedAgain.has(id));
    const earlier = run && (await this.#resubmit(run));
    if (!run || earlier?.outcome !== "unknown") return;
    this.askedAgain.add(run.id);
    await this.#resubmit(run, { afterAttempt: earlier.attempt });
    this.#stage.tally.add("unknown resubmissions asked for again");
  }

  async #resubmit(run: Run, more: Args = {}): Promise<Json> {
    const { caller, tally } = this.#stage;
    const answer = (await caller.call("resubmit_flow_run", { ...named(run), ...more }, expected))?.resubmission;
    if (!answer) return undefined;
    this.answers.push(answer);
    tally.add(`single resubmissions, ${answer.outcome}`);
    return answer;
  }
}
