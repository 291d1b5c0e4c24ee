import assert from "node:assert/strict";
import type { Json } from "../../support/data.ts";
import type { Stage } from "../stage.ts";
import type { Menders } from "../work/menders.ts";
import { repeated, settled } from "./compare.ts";

export function checkStarts({ cloud }: Stage, { outcomes }: Menders): void {
  const invoices = cloud.starts.map(({ request }) => JSON.parse(request.text).invoice);
  assert.deepEqual(repeated(invoices), [], "invoices that were sent twice");
  const isFalse = ([invoice, told]: [string, string[]]) =>
    told.some((it) => it !== "unknown") && !invoices.includes(invoice);
  assert.deepEqual([...outcomes].filter(isFalse), [], "answers that the cloud does not bear out");
}

/** A run of a stop still goes on only if its plan says that this is not known. */
export async function checkStops({ caller }: Stage, { stops }: Menders): Promise<void> {
  for (const { planId, runs } of stops) {
    await settled(async () => assert.equal((await caller.call("resubmission_status", { planId })).plan.state, "done"));
    const outcomes = await caller.user.all("resubmission_status", "outcomes", { planId });
    const isFalse = ({ runId, outcome }: Json) =>
      runs.some((run) => run.id === runId && run.status === "Running" && outcome !== "unknown");
    assert.deepEqual(outcomes.filter(isFalse), [], "runs that are said to be cancelled");
  }
}
