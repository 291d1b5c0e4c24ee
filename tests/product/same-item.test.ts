// Only a real identity makes two runs the same item.
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, failures, replies, securing, secured, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { databaseFiles, eager, found, ids, inDatabase, onDemand } from "../support/history.ts";
import { makePlan, planReaches, reasons, sent, start, startPlan, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const args = [...onDemand, ...unhurried];
const failing = { actions: failures.unavailable() };
const mail = (id: string, more = {}) => ({
  from: "billing@fabrikam.test",
  subject: "Your invoice",
  internetMessageId: `<${id}@fabrikam.test>`,
  ...more,
});
const message = (MessageId: string, DeliveryCount: number) => ({ MessageId, DeliveryCount, Label: "Order" });

test("a later success supersedes a failure with the same id, and none with another", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const row = (id: string) => ({ body: { ItemInternalId: `7d1c52a4-30be-4f6a-9c11-5be0a7e3d90${id}`, name: "Hall" } });
  const kinds = {
    "List items": (id: string) => ({ body: { ID: 600 + Number(id), Title: "Taxi" } }),
    Mails: (id: string) => ({ body: mail(id) }),
    Messages: (id: string) => ({ body: message(`m-${id}`, 1) }),
    Rows: row,
    "Tracked runs": (id: string) => ({ trackingId: `PO-${id}`, body: { Title: "Order" } }),
    "One tracking id": (id: string) => ({ trackingId: "Batch 7", body: { ID: Number(id) } }),
  };
  const expected = Object.entries(kinds).map(([name, item]) => {
    const flow = cloud.addFlow({ name });
    const [other, same] = ["1", "2"].map((id) =>
      flow.addRun({ minutesAgo: 100 - Number(id), ...item(id), ...failing }),
    );
    return { other, same, later: flow.addRun({ minutesAgo: 50, ...item("2") }) };
  });

  const report = await server.loaded("plan_resubmission");
  assert.deepEqual(report.outcomes.map(({ runId }) => runId).sort(), ids(expected.map(({ other }) => other)).sort());
  assert.deepEqual([report.plan.held, reasons(report.skippedReasons)], [0, { superseded: 6 }]);
  assert.equal((await server.loaded("flow_health")).totals.open, 6);
  for (const { other, same, later } of expected) {
    const { runs } = await server.loaded("list_flow_runs", { flow: other.flow.id, status: "Failed" });
    assert.deepEqual(
      runs.map(({ id, supersededBy, maybeSupersededBy }) => [id, supersededBy, maybeSupersededBy]),
      [
        [same.id, later.id, undefined],
        [other.id, undefined, undefined],
      ],
    );
  }
});

for (const engine of ["SQLite", "PostgreSQL"]) {
  test(`an equal subject leaves a failure open, and a plan holds it for a person (${engine})`, async (t) => {
    const cloud = await startCloud(t);
    const server = await startServer(t, { using: engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)], args });
    const flow = cloud.addFlow({ name: "Claims" });
    const [taxi, hotel, train] = ["Taxi", "Hotel", "Train"].map((Title, index) =>
      flow.addRun({ minutesAgo: 100 - index, body: { Title }, ...failing }),
    );
    const later = flow.addRun({ minutesAgo: 50, body: { Title: "Taxi" } });
    assert.equal((await server.loaded("flow_health")).totals.open, 3);
    const { run } = await server.call("get_flow_run", named(taxi));
    assert.deepEqual([run.supersededBy, run.maybeSupersededBy], [undefined, later.id]);

    const { plan, heldGroups } = await server.loaded("plan_resubmission");
    assert.partialDeepStrictEqual(plan, { count: 3, pending: 2, held: 1 });
    assert.partialDeepStrictEqual(heldGroups, [{ count: 1, doubt: "maybeSuperseded" }]);
    // A doubt that arises after the plan was made holds its run too.
    flow.addRun({ minutesAgo: 0, body: { Title: "Train" } });
    await eventually(async () => assert.equal((await found(server, "Train", { flow: flow.id })).length, 2));
    await start(server, plan);
    await planReaches(server, plan, { state: "running", succeeded: 1, held: 2 });
    assert.deepEqual(sent(cloud), [hotel.id]);
    await server.call("release_resubmission", { planId: plan.id });
    await planReaches(server, plan, { state: "done", succeeded: 3 });
    assert.deepEqual(sent(cloud), ids([taxi, hotel, train]).sort());
  });
}

test("subjectField only names rows, and keyField tells items apart", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Invoices" });
  const invoice = (ID, InvoiceNumber) => ({ body: { ID, InvoiceNumber, Supplier: "Fabrikam" } });
  const failed = flow.addRun({ minutesAgo: 100, ...invoice(1, 4500), ...failing });
  flow.addRun({ minutesAgo: 90, ...invoice(2, 4501) });
  const enteredAgain = flow.addRun({ minutesAgo: 80, ...invoice(3, 4500) });
  const standing = async (setting) => {
    await server.call("configure_flow", { flow: flow.id, ...setting });
    const { runs } = await server.loaded("list_flow_runs", { search: "4500", status: "Failed" });
    return [runs[0].id, runs[0].supersededBy, runs[0].maybeSupersededBy];
  };
  assert.deepEqual(await standing({ subjectField: "Supplier" }), [failed.id, undefined, undefined]);
  assert.deepEqual(await standing({ keyField: "invoicenumber" }), [failed.id, enteredAgain.id, undefined]);
  assert.equal((await server.call("get_flow", { flow: flow.id })).flow.keyField, "InvoiceNumber");
  assert.deepEqual(await standing({ keyField: "" }), [failed.id, undefined, undefined]);
  assert.match(await server.refusal("configure_flow", { flow: flow.id, keyField: "Nope" }), /no field "Nope"/);
});

test("the tracking id that children get from their parent is no identity", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Book a line", definition: { triggers: button() } });
  const failed = flow.addRun({ minutesAgo: 100, trackingId: "PO-7", body: { text: "Line 1" }, ...failing });
  flow.addRun({ minutesAgo: 99, trackingId: "PO-7", body: { text: "Line 2" } });
  assert.equal((await server.loaded("flow_health")).totals.open, 1);
  assert.equal((await server.call("get_flow_run", named(failed))).run.supersededBy, undefined);
});

test("a message that was delivered again and succeeded is resubmitted only once a person has checked", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Queue" });
  const first = flow.addRun({ minutesAgo: 20, body: message("m-1", 1), ...failing });
  flow.addRun({ minutesAgo: 15, body: message("m-1", 2) });
  const { problem, text } = await server.answer("resubmit_flow_run", named(first));
  assert.deepEqual([problem.code, /checked: true/.test(text), sent(cloud)], ["superseded", true, []]);
  await server.call("resubmit_flow_run", { ...named(first), checked: true });
  assert.deepEqual(sent(cloud), [first.id]);
});

test("of a message that failed at each delivery one is sent, and of two changes of one item both", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const [queue, list] = ["Queue", "List"].map((name) => cloud.addFlow({ name }));
  const deliveries = [1, 2, 3].map((count) =>
    queue.addRun({ minutesAgo: 50 - count, body: message("m-1", count), ...failing }),
  );
  const changes = [1, 2].map((Amount) => list.addRun({ minutesAgo: 50 - Amount, body: { ID: 7, Amount }, ...failing }));
  const health = await server.loaded("flow_health");
  assert.deepEqual([health.totals.open, health.totals.retryable, reasons(health.leftOut)], [3, 3, { redelivered: 2 }]);
  assert.equal((await server.answer("resubmit_flow_run", named(deliveries[0]))).problem.code, "redelivered");

  const plan = await makePlan(server);
  await start(server, plan);
  await planReaches(server, plan, { state: "done", succeeded: 3 });
  assert.deepEqual(sent(cloud), ids([deliveries[2], ...changes]).sort());
  assert.deepEqual([(await server.loaded("flow_health")).totals.open, (await makePlan(server)).count], [0, 0]);
});

test("a message's id in a list's column, or a card's that several people answer, makes no two runs one", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const [list, card, wide] = ["Attachments", "Card", "Wide"].map((name) => cloud.addFlow({ name }));
  for (const ID of [1, 2, 3]) {
    const minutesAgo = 50 - ID;
    list.addRun({ minutesAgo, body: { ID, MessageId: "AAMk1" }, ...(ID < 3 ? failing : {}) });
    card.addRun({ minutesAgo, body: { messageId: "1700000000", data: { days: ID } }, ...failing });
    // The stored fields of these are equal.
    wide.addRun({ minutesAgo, body: { ID: 7, lines: times(ID, () => ({ sku: "Pen" })) }, ...failing });
  }
  assert.deepEqual([(await server.loaded("flow_health")).totals.open, (await makePlan(server)).count], [8, 8]);
});

for (const engine of ["SQLite", "PostgreSQL"]) {
  test(`a message is sent once at most, whatever names its item and whichever delivery went well (${engine})`, async (t) => {
    const cloud = await startCloud(t);
    const server = await startServer(t, { using: engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)], args });
    const [keyed, lostLock, byHand] = ["Keyed", "Lost lock", "By hand"].map((name) => cloud.addFlow({ name }));
    const deliver = (flow, count, outcome = failing) =>
      flow.addRun({ minutesAgo: 50 - count, body: { ...message("m-1", count), OrderNo: 77 }, ...outcome });
    const last = [1, 2, 3].map((count) => deliver(keyed, count))[2];
    deliver(lostLock, 1, {});
    deliver(lostLock, 2);
    byHand.resubmit([1, 2].map((count) => deliver(byHand, count))[0], { status: "Running" });
    await server.loaded("flow_health");
    await server.call("configure_flow", { flow: keyed.id, keyField: "OrderNo" });
    await planReaches(server, await startPlan(server, { includeSuperseded: true }), { state: "done", accepted: 1 });
    assert.deepEqual(sent(cloud), [last.id]);
  });
}

test("a delivery that succeeds after a plan was made, or before hundreds of unread ones, is seen", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const quiet = cloud.addFlow({ name: "Quiet" });
  quiet.addRun({ minutesAgo: 2, body: message("m-1", 1), ...failing });
  const plan = await makePlan(server);
  quiet.addRun({ minutesAgo: 0, body: message("m-1", 2) });
  inDatabase(server, "UPDATE history_rights SET read_at = read_at - 3000");
  await start(server, plan);
  assert.equal((await planReaches(server, plan, { state: "done", refused: 1 })).outcomes[0].code, "superseded");

  const busy = cloud.addFlow({ name: "Busy" });
  const first = busy.addRun({ minutesAgo: 60, body: message("m-1", 1), ...failing });
  busy.addRun({ minutesAgo: 59, body: message("m-1", 2) });
  times(250, (index) => busy.addRun({ minutesAgo: 50 - index / 10, body: message(`other-${index}`, 1) }));
  await eventually(async () => {
    assert.equal((await server.answer("resubmit_flow_run", named(first))).problem?.code, "superseded");
  });
  assert.deepEqual(sent(cloud), []);
});

test("an earlier delivery that succeeded is seen though the plan has not read the failure's fields", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Queue" });
  flow.addRun({ minutesAgo: 61, body: message("m-1", 1) });
  flow.addRun({ minutesAgo: 60, body: message("m-1", 2), ...failing });
  const when = () => cloud.requests.at(-1).url.pathname.includes("TriggerOutputs");
  const mend = cloud.fault({ on: "content", when, reply: replies.serverError() });
  const plan = await makePlan(server);
  mend();
  await start(server, plan);
  assert.equal((await planReaches(server, plan, { state: "done", refused: 1 })).outcomes[0].code, "redelivered");
});

test("securing a trigger's outputs deletes the fields that were stored before", async (t) => {
  const { cloud, server } = await startTenant(t, {}, eager);
  const [byRun, byDefinition, other] = ["Sick notes", "Salaries", "Invoices"].map((name) => cloud.addFlow({ name }));
  byRun.addRun({ body: { Title: "Letter Quincy" } });
  byDefinition.addRun({ body: { Title: "Letter Xaver" } });
  const kept = other.addRun({ body: { Title: "Letter Fabrikam" } });
  assert.equal((await found(server, "letter")).length, 3);

  byRun.addRun({ minutesAgo: 0, triggerOutputs: secured });
  byDefinition.spec.definition = { triggers: { [byDefinition.trigger]: securing(["outputs"], "OpenApiConnection") } };
  await server.call("get_flow", { flow: byDefinition.id });
  await eventually(async () => assert.deepEqual(await found(server, "letter"), [kept.id]), 120_000);
  await eventually(() => assert.doesNotMatch(databaseFiles(server), /quincy|xaver/i));
});
