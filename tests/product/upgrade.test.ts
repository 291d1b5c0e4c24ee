import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { failures, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { desk, pens } from "../support/office.ts";
import { assertNothingRanTwice, makePlan, planReaches, start, unhurried } from "../support/plans.ts";
import { repository, tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { eventually } from "../support/wait.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");
const rows = read("tests/fixtures/format-1.sql");
/** As the release recorded it, so an edit to the first migration fails here too. */
const checksum = "69F881E6392C8397657A73AC3A9F7CB7B6C73182AF7DD6F5E680718EDEA02C481933E9F52736B4B7E3EAEF6D9D836E26";

/** The release's database, last used yesterday, and an article with the search text that the release would give it. */
function formatOne(binaryType, checksumValue) {
  const times = /\b1\d{12}\b/g;
  const shift = Date.now() - 24 * 3_600_000 - Math.max(...rows.match(times).map(Number));
  return `${read("server/migrations/0001_start.sql")}
    CREATE TABLE _sqlx_migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL,
      installed_on TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP, success BOOLEAN NOT NULL,
      checksum ${binaryType} NOT NULL, execution_time BIGINT NOT NULL);
    INSERT INTO _sqlx_migrations VALUES (1, 'start', CURRENT_TIMESTAMP, TRUE, ${checksumValue}, 0);
    ${rows.replace(times, (time) => String(Number(time) + shift))}
    INSERT INTO articles VALUES (3, 'CHAIR', 'Bürostuhl weiß', 19900, 'chair bürostuhl weiß');`;
}

function sqlite(t) {
  const file = `${tempDir(t)}/flowdesk.db`;
  const database = new DatabaseSync(file);
  database.exec(formatOne("BLOB", `x'${checksum}'`));
  database.close();
  return { args: ["--database", `sqlite://${file}`] };
}

async function postgres(t) {
  const database = await newDatabase(t);
  await sql(database.url, formatOne("BYTEA", `'\\x${checksum}'`));
  return database;
}

/** The flows of that session. The service lists only one of its new runs, so the ledger alone guards the others. */
function addFlows(cloud) {
  for (const [name, count] of Object.entries({ Single: 2, Planned: 2, Done: 2, Held: 3, Stopped: 4 })) {
    const flow = cloud.addFlow({ id: name.toLowerCase(), name });
    const [first] = times(count, (index) =>
      flow.addRun({
        id: `${flow.id}-${index + 1}`,
        minutesAgo: 1600 - index,
        actions: failures.unavailable(),
        body: { Title: `${name} ${index + 1}` },
      }),
    );
    if (name === "Held")
      flow.addRun({ id: "held-1-again", source: first, minutesAgo: 1441, actions: failures.missingApprover() });
  }
}

const planId = (state) => new RegExp(`'(plan-\\w+)', 'local', .*'${state}', `).exec(rows)[1];

for (const engine of [sqlite, postgres]) {
  test(`what the first release stored opens whole, and its plans go on (${engine.name})`, async (t) => {
    const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
    addFlows(cloud);
    const server = await startServer(t, { using: [await engine(t), cloud, receiver], args: unhurried });

    const form = await server.call("order_office_supplies");
    assert.partialDeepStrictEqual(form, {
      currency: "EUR",
      catalog: [{ sku: "PEN", priceCents: 125 }, { sku: "PAD" }, { sku: "DESK" }],
      costCenters: [{ id: "SALES" }, { id: "LAB" }],
    });
    assert.partialDeepStrictEqual((await server.call("list_orders")).orders, [
      { number: "PO-10002", status: "PendingApproval", totalCents: 64000, approvals: [{ by: "local user" }] },
      { number: "PO-10001", status: "Approved", items: [{ sku: "PEN", qty: 4 }] },
    ]);
    assert.partialDeepStrictEqual(
      (await server.call("order_office_supplies", { search: "buerostuhl weiss" })).catalog,
      [{ sku: "CHAIR" }],
    );
    assert.partialDeepStrictEqual(await server.call("list_orders", { search: "standing" }), {
      orders: [{ number: "PO-10002" }],
      totals: { orders: 1 },
    });
    assert.ok((await server.call("place_order", { ...pens, requestId: "pens" })).duplicate);
    assert.partialDeepStrictEqual((await server.call("place_order", { ...desk, requestId: "new" })).order, {
      number: "PO-10003",
      status: "PendingApproval",
    });
    await eventually(() => {
      assert.deepEqual(receiver.eventsOf("PO-10001"), ["order.placed", "order.approved"]);
      assert.deepEqual(receiver.eventsOf("PO-10002"), ["order.placed"]);
    });
    for (const id of rows.match(/msg_\w+/g)) assert.ok(receiver.deliveries.some((delivery) => delivery.id === id));

    // The history starts empty, fills, and knows what the old ledger holds.
    const search = async (search) => (await server.loaded("list_flow_runs", { search })).runs;
    assert.partialDeepStrictEqual(await search("done 1"), [{ id: "done-1", resubmittedAs: "done-1-again" }]);
    assert.partialDeepStrictEqual(await search("single 2"), [{ id: "single-2", resubmission: { outcome: "unknown" } }]);

    const activity = await server.all("list_activity", "activity");
    const resubmitted = activity.filter(({ what }) => what === "resubmitted").map(({ runId }) => runId);
    assert.deepEqual(resubmitted.sort(), ["done-1", "held-1", "single-1", "single-2", "stopped-1", "stopped-2"]);
    assert.partialDeepStrictEqual(
      activity.find(({ runId }) => runId === "single-2"),
      { by: "local user", flow: "Single", outcome: "unknown" },
    );

    const outcome = async (runId) => (await server.call("resubmit_flow_run", { runId })).resubmission.outcome;
    assert.deepEqual(await Promise.all(["single-1", "single-2"].map(outcome)), ["duplicate", "unknown"]);

    const [planned, done, running, stopped] = await Promise.all(
      ["planned", "done", "running", "stopped"].map((state) =>
        server.loaded("resubmission_status", { planId: planId(state) }),
      ),
    );
    assert.partialDeepStrictEqual(done, {
      plan: { name: "Done", state: "done", succeeded: 1, refused: 1 },
      outcomes: [{ newRunId: "done-1-again", result: "Succeeded" }, { code: "alreadyResubmitted" }],
      history: [{ what: "planned" }, { what: "started", by: "local user" }, { what: "done" }],
    });
    assert.partialDeepStrictEqual(running.heldGroups, [{ count: 2, trialCause: { action: "Start_approval" } }]);
    assert.partialDeepStrictEqual((await server.call("flow_health")).activePlans, [
      { name: "Stopped", state: "stopped", pending: 2 },
      { name: "Held", state: "running", held: 2 },
    ]);
    assert.deepEqual([planned.plan.expired, cloud.requestsTo("resubmit")], [true, []]);

    await start(server, stopped.plan);
    await planReaches(server, stopped.plan, { state: "done", accepted: 4 });
    const afresh = await makePlan(server, { fromPlan: planned.plan.id });
    await start(server, afresh);
    await planReaches(server, afresh, { state: "done" });
    assert.equal((await makePlan(server, { fromPlan: stopped.plan.id })).count, 0);
    assert.deepEqual(
      cloud.resubmits.map(({ run }) => run.id),
      ["stopped-3", "stopped-4", "planned-1", "planned-2"],
    );
    assertNothingRanTwice(cloud);
  });
}
