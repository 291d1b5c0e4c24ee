import assert from "node:assert/strict";
import type { Stage } from "../stage.ts";
import type { Tenant } from "../work/tenant.ts";
import { assertSameItems, settled } from "./compare.ts";

export async function checkAlerts(stage: Stage, tenant: Tenant): Promise<void> {
  const { receiver, query, tally } = stage;
  await settled(async () => {
    assert.deepEqual(await query("SELECT run_id FROM history_runs WHERE status = 'Failed' AND incident IS NULL"), []);
    // Faults make flows `unread` again and again, and a trouble that flaps stays open long after it is over.
    const open = "SELECT * FROM incidents WHERE resolved_at IS NULL AND (finding IS NULL OR clear_since IS NULL)";
    assert.deepEqual(await query(open), []);
    assert.deepEqual(await query("SELECT subject, last_failure FROM outbox_events"), []);
  });
  const events = receiver.taken().filter(({ type }) => type.startsWith("incident."));
  const alerts = [...Map.groupBy(events, ({ data }) => data.id).values()];
  for (const told of alerts) {
    const { kind } = told[0].data;
    tally.add(`alerts, ${kind}`);
    const story = told.map(({ type }) => type.replace("incident.", "")).join(", ");
    assert.match(story, kind === "unread" ? /^opened(, resolved)?$/ : /^opened, resolved$/, JSON.stringify(told));
  }

  const outagesAlerts = await alertOfEachOutage(stage, tenant);
  const opened = alerts.map(([{ data }]) => data).filter(({ kind }) => kind !== "unread");
  assertSameItems(
    opened.map(({ id }) => id),
    [...new Set(outagesAlerts.values())],
  );
  for (const [step, alert] of outagesAlerts) {
    // Many incidents that open together share an alert, which names only the first.
    assert.match(opened.find(({ id }) => id === alert).message, new RegExp(`${step}|more cause`));
  }
}

/** By the outage's step. All the failures that the cloud has for it must be in one incident. */
async function alertOfEachOutage({ query }: Stage, { outages, runs }: Tenant): Promise<Map<string, string>> {
  const stepOf = new Map(runs.map(({ id, actions }) => [id, actions.find(({ outputs }) => outputs)?.name]));
  const rows = await query(
    "SELECT run_id, i.id, trouble, alert FROM history_runs r JOIN incidents i ON i.id = r.incident",
  );
  const byStep = Map.groupBy(rows, (row) => stepOf.get(row.run_id));
  const incidentsOf = (step: string) =>
    [...Map.groupBy(byStep.get(step) ?? [], ({ id }) => id).values()].map(
      (all) => `${all.length} runs with the cause ${all[0].trouble || "unknown"} in the alert ${all[0].alert}`,
    );
  const wrong = outages.map(({ step }) => [step, incidentsOf(step)]).filter(([, incidents]) => incidents.length !== 1);
  assert.deepEqual(Object.fromEntries(wrong), {}, "outages without exactly one incident");
  return new Map(outages.map(({ step }) => [step, byStep.get(step)![0].alert]));
}

/** Delivery is at least once, so a receiver relies on the id to know a repetition. */
export function checkRepeatedDeliveries({ receiver, tally }: Stage): void {
  for (const [id, all] of Map.groupBy(receiver.deliveries, ({ id }) => id)) {
    for (const { event } of all) assert.deepEqual(event, all[0].event, `${id} stands for two events`);
    tally.add("events delivered again", all.filter(({ status }) => status === 202).slice(1).length);
  }
}
