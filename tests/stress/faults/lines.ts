// Faults between the server and those on its other sides: its clients, and the receiver of its events.
import type { Loss } from "../../fakes/balancer.ts";
import type { Stage } from "../stage.ts";

/** Gives what decides, for each call, whether the balancer loses it. */
export function lossesOfCalls({ period, tally, ...stage }: Stage): () => Loss | undefined {
  const dice = stage.dice.fork();
  return () => {
    if (!period.isOn || !dice.chance(0.1)) return undefined;
    const loss = dice.chance(0.5) ? "answer" : { cutAfterMs: dice.between(1, 30) };
    tally.add(loss === "answer" ? "answers to clients dropped" : "calls cut off");
    return loss;
  };
}

export function refuseSomeEvents({ receiver, period, tally, ...stage }: Stage): void {
  const dice = stage.dice.fork();
  receiver.answer = () => {
    if (!period.isOn || !dice.chance(0.08)) return 202;
    tally.add("events refused by the receiver");
    return 503;
  };
}
