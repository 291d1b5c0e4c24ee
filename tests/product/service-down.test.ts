// While the service is slow or down, an answer says what it has not seen, and the history stays of use.
import assert from "node:assert/strict";
import { test } from "node:test";
import { failures, replies, startCloud, threeEnvironments } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { found, ids, inDatabase, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";

/** Makes every listing and reading older, while the server is stopped. */
async function pause(server, minutes: number) {
  await server.kill();
  const ms = minutes * 60_000;
  inDatabase(server, `UPDATE history_listings SET listed_at = listed_at - ${ms}`);
  inDatabase(server, `UPDATE history_rights SET listed_at = listed_at - ${ms}, read_at = read_at - ${ms}`);
  await server.start();
}

function failedInvoice(flow, number: number) {
  return flow.addRun({
    minutesAgo: 0,
    body: { ID: number, Title: `Invoice ${number}` },
    actions: failures.unavailable(),
  });
}

test("a read that is still under way is named, so that a new run is not taken for missing", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Invoices" });
  failedInvoice(flow, 4711);
  await server.loaded("list_flow_runs", { search: "4711" });
  await pause(server, 1);

  const run = failedInvoice(flow, 4799);
  const answered = Promise.withResolvers<void>();
  cloud.fault({ on: "runs", until: answered.promise });
  for (const [tool, args] of [["list_flow_runs", { search: "4799" }], ["list_flow_runs"], ["flow_health"]] as const) {
    const { incomplete } = await server.call(tool, args);
    assert.partialDeepStrictEqual(incomplete, [{ flow: "Invoices", loading: true }]);
  }
  answered.resolve();
  assert.deepEqual(await found(server, "4799"), [run.id]);
});

test("with the server's own credential, the history stays readable through a long outage and says how old it is", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const run = failedInvoice(threeEnvironments(cloud).invoices, 4711);
  await server.loaded("flow_health");
  await found(server, "4711");
  cloud.fault({ reply: replies.serverError(503) });
  await pause(server, 11);

  const list = await server.loaded("list_flow_runs", { search: "4711" });
  assert.deepEqual(ids(list.runs), [run.id]);
  assert.match(list.incomplete.find(({ flow }) => flow === "Invoices").why, /^Shown as stored at/);
  assert.equal((await server.call("flow_health")).totals.open, 1);

  const page = await server.call("get_flow_run", named(run));
  assert.partialDeepStrictEqual(page, {
    run: { id: run.id },
    cause: { action: "Post_to_ERP" },
    trigger: { data: { Title: "Invoice 4711" } },
  });
  assert.equal(page.forgotten, undefined);
  assert.match(page.incomplete.find(({ part }) => part === "steps").why, /what the history holds/);
});

test("a user's own rights lapse in an outage, and the refusal says so", async (t) => {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args: onDemand });
  const run = failedInvoice(cloud.addFlow({ name: "Invoices" }), 4711);
  const token = await entra.token("ada");
  assert.deepEqual(await found(await server.as({ token }), "4711"), [run.id]);
  cloud.fault({ reply: replies.serverError(503) });
  await pause(server, 11);

  const ada = await server.as({ token });
  assert.match(await ada.refusal("list_flow_runs"), /last confirmed your access more than 5 minutes ago/);
  assert.doesNotMatch(await ada.refusal("get_flow_run", named(run)), /4711|ERP/);
});
