import assert from "node:assert/strict";
import { ids } from "../../support/history.ts";
import type { Stage } from "../stage.ts";
import { assertSameItems, settled } from "./compare.ts";

/** The database is looked at first, since a call would fetch what the reader has missed. */
export async function checkHistory({ cloud, query, caller, tally }: Stage): Promise<void> {
  const runs = cloud.flows.flatMap((flow) => flow.runs);
  tally.add("runs", runs.length);
  await settled(async () => {
    const stored = await query("SELECT run_id, status, resubmit_of, fields_state, cause_id FROM history_runs");
    assertSameItems(
      stored.map((row) => `${row.run_id} ${row.status}, repeats ${row.resubmit_of}`),
      runs.map((run) => `${run.id} ${run.status}, repeats ${run.spec.source?.id ?? null}`),
    );
    const lacksFields = stored.filter((row) => row.fields_state !== 1);
    assert.deepEqual(lacksFields, [], "runs whose trigger's fields are missing");
    const lacksCause = stored.filter((row) => row.status === "Failed" && !row.cause_id);
    assert.deepEqual(lacksCause, [], "failures without a cause");
  });

  assertSameItems(ids(await caller.user.all("list_flow_runs", "runs", { limit: 100 })), ids(runs));
  const { coverage } = await caller.user.loaded("list_flow_runs", { search: "invoice" });
  assert.partialDeepStrictEqual(coverage, { runs: runs.length, searched: runs.length });
}
