import assert from "node:assert/strict";
import type { Run } from "../../fakes/cloud/model.ts";
import type { Json } from "../../support/data.ts";
import type { CloudFaults } from "../faults/cloud.ts";
import type { Stage } from "../stage.ts";
import type { Resubmitters } from "../work/resubmitters.ts";
import type { Tenant } from "../work/tenant.ts";
import { repeated } from "./compare.ts";

/** By the id of the run that was resubmitted. */
export function newRuns({ cloud }: Stage): Map<string, Run> {
  return new Map(cloud.resubmits.map(({ run, newRun }) => [run.id, newRun]));
}

/** By run id: how many requests reached the cloud, and how many of them it did not clearly turn down. */
function requestsByRun({ cloud }: Stage, { throttled }: CloudFaults) {
  return [...Map.groupBy(cloud.requestsTo("resubmit"), ({ params }) => params.run!)].map(([runId, { length }]) => ({
    runId,
    all: length,
    unrefused: length - throttled.filter((id) => id === runId).length,
  }));
}

/** A chain in which no run is sent twice, and only failures are sent, has gone on only from its newest run. */
export function checkNothingRanTwice(stage: Stage, faults: CloudFaults, { askedAgain }: Resubmitters): void {
  const sent = stage.cloud.resubmits.map(({ run }) => run);
  stage.tally.add("resubmissions that started a run", sent.length);
  stage.tally.add("resubmissions of a failed resubmission", sent.filter((run) => run.spec.source).length);
  assert.deepEqual(repeated(sent.map(({ id }) => id)), [], "runs that were started twice");
  const notFailed = sent.filter(({ status }) => status !== "Failed").map(({ id }) => id);
  assert.deepEqual(notFailed, [], "runs that were resubmitted without having failed");
  // The server cannot know that a request was lost before its effect, so repeating that is as wrong.
  const tooOften = requestsByRun(stage, faults).filter((it) => it.unrefused > (askedAgain.has(it.runId) ? 2 : 1));
  assert.deepEqual(tooOften, [], "runs that were sent again unasked");
}

export async function checkLedger(stage: Stage, faults: CloudFaults): Promise<void> {
  const rows = await stage.query(
    "SELECT run_id, attempt, state, new_run_id, plan_id FROM resubmissions WHERE kind = 'resubmit'",
  );
  const [ledger, started] = [Map.groupBy(rows, (row) => row.run_id), newRuns(stage)];
  for (const { runId, all, unrefused } of requestsByRun(stage, faults)) {
    const attempts = ledger.get(runId) ?? [];
    const story = `${all} requests for ${runId}, ${unrefused} not refused, and the ledger has ${JSON.stringify(attempts)}`;
    // Outside a plan, an attempt asks once more after a short 429.
    assert.ok(all <= attempts.length + attempts.filter((row) => !row.plan_id).length, story);
    assert.ok(unrefused <= attempts.filter((row) => row.state !== "refused").length, story);
  }
  const isFalse = (row: Json) =>
    (row.state === "accepted" && !started.has(row.run_id)) ||
    (row.new_run_id && row.new_run_id !== started.get(row.run_id)?.id);
  assert.deepEqual(rows.filter(isFalse), [], "attempts that the cloud does not bear out");

  const activity = await stage.caller.user.all("list_activity", "activity");
  assert.deepEqual(
    activity
      .filter(({ flow }) => flow?.startsWith("Sync"))
      .filter(({ what }) => ["resubmitted", "refused", "postponed"].includes(what))
      .map(({ runId, what }) => `${runId} ${what === "postponed" ? "refused" : what}`)
      .sort(),
    rows.map((row) => `${row.run_id} ${row.state === "refused" ? "refused" : "resubmitted"}`).sort(),
  );
}

export function checkSingleAnswers(stage: Stage, { answers }: Resubmitters): void {
  const started = newRuns(stage);
  const isFalse = ({ runId, outcome, newRunId }: Json) =>
    (outcome !== "unknown" && !started.has(runId)) || (newRunId && newRunId !== started.get(runId)?.id);
  assert.deepEqual(answers.filter(isFalse), [], "answers that the cloud does not bear out");
}

/** After the last plan, a failure has been resubmitted unless the server says that it may have been. */
export async function checkNoFailureForgotten(stage: Stage, tenant: Tenant): Promise<void> {
  const started = newRuns(stage);
  const alone = tenant.leftAlone.filter((id) => started.has(id));
  assert.deepEqual(alone, [], "runs that were sent although every plan excluded them");
  for (const { id, flow } of tenant.failures.filter(({ id }) => !started.has(id))) {
    const { run } = await stage.caller.user.call("get_flow_run", { runId: id, flow: flow.id });
    assert.equal(run.resubmission?.outcome, "unknown", `${id} was never resubmitted: ${JSON.stringify(run)}`);
    stage.tally.add("failures left as unknown");
  }
}
