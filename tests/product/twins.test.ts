// A solution's flow is in both the classic API and Dataverse.
import assert from "node:assert/strict";
import { test } from "node:test";
import { failures, startCloud } from "../fakes/cloud/index.ts";
import { startDataverse } from "../fakes/dataverse.ts";
import { told } from "../support/dataverse.ts";
import { databaseFiles, eager, inDatabase, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { operator, startChannels } from "../support/teams.ts";
import { until } from "../support/wait.ts";

async function twins(t, message?) {
  const [cloud, dataverse] = [await startCloud(t), await startDataverse(t)];
  const classic = cloud.addFlow({ name: "Invoices", ownership: "solution" });
  const twin = dataverse.addFlow("Invoices", { workflowid: classic.entityId });
  const run = classic.addRun({ minutesAgo: 20, actions: failures.unavailable() });
  Object.assign(dataverse.addFailure(twin, 20, message), { name: run.id });
  return { cloud, dataverse, twin, run };
}

test("a flow and a run appear once, and when the classic API is retired, their team goes on hearing of them", async (t) => {
  const [{ cloud, dataverse, twin, run }, channels] = [await twins(t), await startChannels(t)];
  cloud.addFlow({ name: "Personal" }).addRun();
  dataverse.addRun(dataverse.addFlow("A colleague's"), 5);
  const server = await startServer(t, { using: [cloud, dataverse, channels], args: eager });
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, {
    flows: 3,
    runs: 3,
    open: 1,
    resubmittable: 1,
  });
  assert.deepEqual(
    (await server.call("list_flows")).flows.map(({ name }) => name),
    ["A colleague's", "Invoices", "Personal"],
  );
  assert.equal((await server.call("get_flow_run", { runId: run.id })).cause.action, "Post_to_ERP");
  assert.equal(
    (await server.call("configure_flow", { flow: "Invoices", team: "Finance" })).flow.source,
    "power-automate",
  );
  await server.call("mark_failures", { mark: "handled", runIds: [run.id] });

  cloud.fault({ reply: { status: 410, body: { error: { code: "Gone", message: "This API is retired." } } } });
  const later = dataverse.addFailure(twin, 0);
  await until(() => told(channels.finance).includes("failures opened"));
  const { runs } = await server.loaded("list_flow_runs", { status: "Failed" });
  assert.deepEqual(
    runs.map(({ id, source }) => `${id} ${source}`),
    [`${later.name} dataverse`, `${run.id} dataverse`],
  );
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, { open: 1, handled: 1 });
});

test("a flow's maintenance holds in Dataverse too, and ends there with it", async (t) => {
  const { cloud, dataverse } = await twins(t);
  const server = await startServer(t, { using: [cloud, dataverse], args: onDemand });
  const environment = new URL(dataverse.origin).host;
  const windows = async () => (await server.loaded("flow_health", { environment })).mutings ?? [];
  await server.loaded("flow_health");
  await server.call("mark_failures", { mark: "muted", flow: "Invoices", until: "2h" });
  assert.partialDeepStrictEqual(await windows(), [{ flows: "Invoices" }]);
  await server.call("mark_failures", { mark: "open", flow: "Invoices" });
  assert.deepEqual(await windows(), []);
});

test("the same solution in another environment is another flow", async (t) => {
  const { cloud, dataverse } = await twins(t);
  dataverse.origin = dataverse.origin.replace("127.0.0.1", "localhost");
  const count = async (organisation) => {
    cloud.organisation = organisation;
    const server = await startServer(t, { using: [cloud, dataverse], args: onDemand });
    return [(await server.loaded("flow_health")).totals.flows, (await server.call("list_flows")).flows.length];
  };
  assert.deepEqual(
    [await count(dataverse.origin), await count("https://contoso-dev.invalid/")],
    [
      [1, 1],
      [2, 2],
    ],
  );
});

test("a run is erased in both sources, though only one has the words", async (t) => {
  const { cloud, dataverse } = await twins(t, "Diagnosis zzprivate is no valid choice.");
  const server = await startServer(t, { using: [cloud, dataverse], args: eager });
  await server.loaded("flow_health");
  await until(() => inDatabase(server, "SELECT COUNT(cause_json) FROM history_runs") === 2);
  await operator(t, server, cloud, dataverse)("erase", "--search", "Post_to_ERP");
  assert.equal(inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE fields_state = 4"), 2);
  assert.doesNotMatch(databaseFiles(server), /zzprivate/);
});
