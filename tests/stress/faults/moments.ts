import { sleep } from "../../support/wait.ts";
import type { Stage } from "../stage.ts";

/**
 * Strikes at the worst moment: the cloud has started a run, and its answer has not come yet.
 * If nothing is resubmitted for a while, it strikes anyway.
 */
export async function duringResubmission({ cloud, tally }: Stage, what: string, strike: () => Promise<unknown>) {
  const [arrived, struck] = [Promise.withResolvers<boolean>(), Promise.withResolvers<void>()];
  const when = () => (arrived.resolve(true), true);
  const disarm = cloud.fault({ on: "resubmit", times: 1, when, afterEffect: true, until: struck.promise });
  const isInFlight = await Promise.race([arrived.promise, sleep(6000, false)]);
  disarm();
  await strike().finally(struck.resolve);
  if (isInFlight) tally.add(`${what} during a resubmission`);
}
