import assert from "node:assert/strict";
import type { Json } from "../../support/data.ts";
import type { Stage } from "../stage.ts";
import { isCollecting, type Planners } from "../work/planners.ts";
import { assertSameItems, repeated, settled } from "./compare.ts";
import { newRuns } from "./resubmissions.ts";

export async function checkPlans(stage: Stage, { started, seen }: Planners): Promise<void> {
  const lacksRuns = (plan: Json) =>
    plan.pending + plan.held + plan.accepted + plan.refused + plan.unknown !== plan.count;
  assert.deepEqual(seen.filter(lacksRuns), [], "counts that did not add up");
  const stored = await stage.query("SELECT id, state FROM plans WHERE state <> 'planned' AND cancels = 0");
  assertSameItems(
    stored.map(({ id, state }) => `${id} ${state}`),
    started.map((id) => `${id} done`),
  );

  const accepted: string[] = [];
  for (const planId of started) await settled(async () => accepted.push(...(await checkPlan(stage, planId))));
  assert.deepEqual(repeated(accepted), [], "runs that two plans claim to have sent");
  stage.tally.add("resubmissions by plans", accepted.length);
}

/** A fault can end the collecting of a plan's runs. Such a plan must not go on telling its owner to call again. */
export async function checkUnstartedPlans({ query, caller }: Stage): Promise<void> {
  const unstarted = await query("SELECT id FROM plans WHERE state = 'planned'");
  await settled(async () => {
    const collecting = [];
    for (const { id } of unstarted) {
      if (isCollecting(await caller.user.call("resubmission_status", { planId: id }))) collecting.push(id);
    }
    assert.deepEqual(collecting, [], "plans that say that they are still loading");
  });
}

/** Holds a finished plan to the cloud's record, and gives the ids of the runs that it has sent. */
async function checkPlan(stage: Stage, planId: string): Promise<string[]> {
  const { user } = stage.caller;
  const { plan, history } = await user.call("resubmission_status", { planId });
  const outcomes = await user.all("resubmission_status", "outcomes", { planId });
  const { accepted = [], refused = [], unknown = [] } = Object.groupBy(outcomes, ({ outcome }) => outcome as string);
  const started = newRuns(stage);
  const endedAs = (status: string) => accepted.filter(({ runId }) => started.get(runId)?.status === status).length;
  assert.partialDeepStrictEqual(plan, {
    id: planId,
    state: "done",
    count: new Set(outcomes.map(({ runId }) => runId)).size,
    pending: 0,
    held: 0,
    accepted: accepted.length,
    refused: refused.length,
    unknown: unknown.length,
    succeeded: endedAs("Succeeded"),
    failed: endedAs("Failed"),
  });
  const misnamed = accepted.filter(({ runId, newRunId }) => !newRunId || newRunId !== started.get(runId)?.id);
  assert.deepEqual(misnamed, [], "accepted runs without their new run");
  const unsettled = unknown.filter(({ runId }) => started.has(runId));
  assert.deepEqual(unsettled, [], "unknown runs whose new run is there to be seen");
  const unexplained = [...refused, ...unknown].filter(({ code, detail }) => !code || !detail);
  assert.deepEqual(unexplained, [], "runs that are refused or unknown without a reason");
  assert.equal(history.filter(({ what }: Json) => what === "done").length, 1, JSON.stringify(history));
  return accepted.map(({ runId }) => runId);
}
