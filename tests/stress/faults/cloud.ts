import type { Fault } from "../../fakes/cloud/faults.ts";
import { replies } from "../../fakes/cloud/index.ts";
import type { Stage } from "../stage.ts";

/** Makes the cloud throttle, fail and drop answers, and remembers what that did to each resubmission. */
export class CloudFaults {
  /** A run's id for each request to resubmit it that got a 429, which is a clear no. */
  readonly throttled: string[] = [];
  /** The ids of the runs whose resubmission got no clear answer and started nothing. */
  readonly swallowed = new Set<string>();
  readonly #stage: Stage;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  async strike(): Promise<void> {
    const { cloud, period, tally } = this.#stage;
    const [dice, storms] = [this.#stage.dice.fork(), this.#stage.dice.fork()];
    const sometimes = (what: string, share: number, fault: Fault, note?: (runId: string) => void) => {
      const when = () => {
        const { route, params } = cloud.requests.at(-1)!;
        // A resubmission is hit only by the faults that keep a record of it.
        if (!period.isOn || (route === "resubmit" && !fault.on) || !dice.chance(share)) return false;
        tally.add(what);
        note?.(params.run!);
        return true;
      };
      return cloud.fault({ ...fault, when });
    };

    const on = "resubmit";
    sometimes("resubmissions throttled", 0.08, { on, reply: replies.throttled(1) }, (id) => this.throttled.push(id));
    sometimes("resubmissions dropped before their effect", 0.06, { on, reply: "drop" }, (id) => this.swallowed.add(id));
    sometimes("resubmissions dropped after their effect", 0.08, { on, afterEffect: true, reply: "drop" });
    sometimes("resubmissions with a 502 after their effect", 0.04, {
      on,
      afterEffect: true,
      reply: replies.serverError(502),
    });
    for (const on of ["invoke", "cancel"] as const) {
      sometimes("starts and cancellations dropped after their effect", 0.1, { on, afterEffect: true, reply: "drop" });
    }
    sometimes("reads throttled", 0.005, { reply: replies.throttled(1) });
    sometimes("reads dropped", 0.02, { reply: "drop" });
    sometimes("reads with a 503", 0.01, { reply: replies.serverError(503) });

    await period.repeat(
      () => storms.between(25_000, 50_000),
      async () => {
        const calm = sometimes("reads throttled", 1, { reply: replies.throttled(2) });
        tally.add("storms of 429s");
        await period.pause(storms.between(2000, 5000));
        calm();
      },
    );
  }
}
