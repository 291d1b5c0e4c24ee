import { named } from "../../support/tenant.ts";
import type { Args } from "../../support/user.ts";
import type { Stage } from "../stage.ts";
import type { Tenant } from "./tenant.ts";

/** Makes reading calls. They are few, so that it is the background reader that keeps the history whole. */
export function lookOn({ caller, period, tally, ...stage }: Stage, tenant: Tenant): Promise<void> {
  const dice = stage.dice.fork();
  const looks: (() => [string, Args?])[] = [
    () => ["flow_health"],
    () => ["list_flow_runs", { status: "Failed" }],
    () => ["list_flow_runs", { search: `invoice ${100_000 + dice.between(1, 500)}` }],
    () => ["get_flow_run", named(dice.pick(tenant.runs))],
    () => ["list_activity"],
    () => ["list_orders"],
  ];
  return period.repeat(
    () => dice.between(500, 2500),
    async () => {
      if (await caller.call(...dice.pick(looks)())) tally.add("reading calls");
    },
  );
}
