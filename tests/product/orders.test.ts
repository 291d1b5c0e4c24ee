import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { bigCatalog, writeFile } from "../support/files.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";
import { eventually } from "../support/wait.ts";

const orders = (server) => server.all("list_orders", "orders", { limit: 100 });
const trail = (order) => order.approvals.map(({ step, state }) => `${step} ${state}`);

test("an order is priced by the server and survives kill -9", async (t) => {
  const server = await startOffice(t, { args: ["--currency", "chf"] });
  const items = [
    { sku: "PEN", qty: 3, priceCents: 1 },
    { sku: "PAD", qty: 1 },
    { sku: "PEN", qty: 1 },
  ];
  const { order } = await server.call("place_order", {
    items,
    costCenter: "sales",
    requestId: "r1",
    expectedTotalCents: 840,
  });
  assert.partialDeepStrictEqual(order, {
    status: "Approved",
    totalCents: 840,
    currency: "CHF",
    costCenter: "SALES",
    items: [{ sku: "PEN", qty: 4, priceCents: 125 }],
  });
  assert.deepEqual(trail(order), ["placed done", "automaticApproval approved"]);
  await server.restart();
  for (const args of [{ requestId: "r1" }, { orderNumber: order.number.toLowerCase() }])
    assert.deepEqual((await server.call("order_status", args)).order, order);
  assert.deepEqual((await server.call("order_office_supplies", { draftId: "r1" })).order, order);
});

test("one request makes one order, with or without an id", async (t) => {
  const server = await startOffice(t);
  const answers = await Promise.all(
    times(20, (index) => server.call("place_order", index % 2 ? desk : { ...pens, requestId: "r" })),
  );
  assert.equal(answers.filter(({ duplicate }) => !duplicate).length, 2);
  assert.match(
    await server.refusal("place_order", { ...desk, requestId: "r" }),
    /already placed order PO-.*other contents/,
  );
  await server.call("place_order", { ...pens, requestId: "another" });
  assert.equal((await orders(server)).length, 3);
});

test("without an id, what was cancelled or rejected can be ordered again at once", async (t) => {
  const server = await startOffice(t);
  const place = async () => (await server.call("place_order", desk)).order.number;
  await server.call("cancel_order", { orderNumber: await place() });
  await server.call("decide_order", { orderNumber: await place(), decision: "reject" });
  assert.deepEqual([await place(), await place()], ["PO-10003", "PO-10003"]);
});

test("a note and a delivery place are part of a request, and are offered next time", async (t) => {
  const receiver = await startReceiver(t);
  const server = await startOffice(t, { using: [receiver] });
  const details = { note: "Before Friday", deliverTo: "Room 2.14" };
  const place = async (more) => (await server.call("place_order", { ...pens, ...more })).order.number;
  assert.deepEqual(
    [await place({}), await place({ note: " ", deliverTo: "" }), await place({ note: "Room 2.14" })],
    ["PO-10001", "PO-10001", "PO-10002"],
  );
  assert.equal(await place({ deliverTo: "Room 2.14" }), "PO-10003");
  assert.equal(await place({ ...details, requestId: "r" }), "PO-10004");
  assert.match(
    await server.refusal("place_order", { ...pens, ...details, note: "Monday", requestId: "r" }),
    /other contents/,
  );
  assert.match(await server.refusal("place_order", { ...pens, note: "ü".repeat(501) }), /note has at most 500/);
  assert.partialDeepStrictEqual(await server.call("order_office_supplies"), details);
  assert.partialDeepStrictEqual(await server.call("order_office_supplies", { deliverTo: "Lab" }), {
    ...details,
    deliverTo: "Lab",
  });
  await eventually(() => assert.match(JSON.stringify(receiver.deliveries), /Before Friday/));
});

test("a long order's answers stay under 12 kB, and their pages hold every line", async (t) => {
  const server = await startOffice(t, { catalog: bigCatalog(200) });
  const items = (await server.all("order_office_supplies", "catalog")).map(({ sku }) => ({ sku, qty: 10_000 }));
  const long = "\u{1F9FE}".repeat(500);
  const answers = [await server.answer("place_order", { items, costCenter: "LAB", note: long, requestId: "r" })];
  const skus = [];
  for (let { data } = answers[0]; ; { data } = answers.at(-1)) {
    skus.push(...data.order.items.map(({ sku }) => sku));
    assert.equal(data.order.moreItems ?? 0, 200 - skus.length);
    if (!data.nextCursor) break;
    answers.push(await server.answer("order_status", { requestId: "r", cursor: data.nextCursor }));
  }
  assert.deepEqual(
    skus,
    items.map(({ sku }) => sku),
  );
  answers.push(
    await server.answer("decide_order", { orderNumber: "PO-10001", decision: "approve", comment: long }),
    await server.answer("order_office_supplies", { draftId: "r" }),
    await server.answer("list_orders"),
  );
  for (const { text, data } of answers)
    assert.ok(Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(data))) < 12_000, data.refresh);
});

test("an article is found however its umlauts and accents are typed", async (t) => {
  const catalog = "sku,name,price\nA,Bürostuhl weiß,1\nB,Buerolampe weiss,1\nC,Café Crème,1\nD,Blue pen,1\n";
  const server = await startOffice(t, { catalog });
  const wanted = {
    burostuhl: "A",
    buerostuhl: "A",
    weiss: "AB",
    WEIß: "AB",
    "Bu\u0308ro": "AB",
    "cafe creme": "C",
    ue: "ABD",
  };
  for (const [search, skus] of Object.entries(wanted))
    assert.equal(
      (await server.call("order_office_supplies", { search })).catalog.map(({ sku }) => sku).join(""),
      skus,
      search,
    );
});

test("a search finds an article whatever its punctuation, or else the nearest", async (t) => {
  const names = ["Copy paper A4", "Kugelschreiber blau", "Kugelschreiber rot", "Labels 57 × 32 mm", "Printer cable"];
  const catalog = `sku,name,price\n${names.map((name, index) => `S${index},${name},1\n`).join("")}`;
  const server = await startOffice(t, { catalog });
  for (const [search, found, nearest] of [
    ["kugelschreiber, blau", [names[1]]],
    ["57x32", [names[3]]],
    ["57x32mm", [names[3]]],
    ["printer paper", [names[0]], "paper"],
    ["paper recycled", [names[0]], "paper"],
    ["57x99", []],
  ]) {
    const { catalog, searchedFor } = await server.call("order_office_supplies", { search });
    assert.deepEqual([catalog.map(({ name }) => name), searchedFor], [found, nearest], search);
  }
});

test("a repeated call finds its order after its cost centre was renamed or removed", async (t) => {
  const server = await startOffice(t);
  const args = { ...pens, costCenter: "laboratory", requestId: "r" };
  const { number } = (await server.call("place_order", args)).order;
  for (const row of ["LAB,Research,", "NEW,Laboratory,"]) {
    const { code } = await server.cli(
      "cost-centers",
      "import",
      writeFile(t, "list.csv", `id,name,approvers\n${row}\n`),
    );
    assert.equal(code, 0);
    assert.partialDeepStrictEqual(await server.call("place_order", args), { duplicate: true, order: { number } });
  }
  assert.match(await server.refusal("place_order", { ...args, costCenter: "NEW" }), /other contents/);
});

test("a cost centre's id is not taken for another's name", async (t) => {
  const server = await startOffice(t, { costCenters: "id,name,approvers\n4100,IT,\nIT,Italy,\n" });
  await server.call("place_order", { ...pens, costCenter: "4100", requestId: "r" });
  assert.match(await server.refusal("place_order", { ...pens, costCenter: "IT", requestId: "r" }), /other contents/);
  assert.match(
    await server.refusal("place_order", { ...pens, costCenter: "Italy", costCenterIsId: true }),
    /no cost centre/,
  );
});

test("what is wrong with an order is named, and nothing is stored", async (t) => {
  const server = await startOffice(t);
  const qty = (...quantities) => ({ items: quantities.map((qty) => ({ sku: "PEN", qty })) });
  for (const [change, cause] of [
    [{ items: [{ sku: "INK", qty: 1 }] }, /no SKU "INK"/],
    [{ costCenter: "HR" }, /no cost centre "HR"/],
    [{ items: [] }, /at least one/],
    ...[qty(0), qty(-1), qty(1.5), qty("two"), qty(10_001), qty(6000, 6000)].map((change) => [change, /1 to 10,000/]),
    [qty(...times(201, () => 1)), /at most 200 lines/],
    [{ expectedCurrency: "GBP" }, /in EUR now/],
    [{ expectedCostCenterName: "Legal" }, /is "Sales" now/],
    [{ expectedTotalCents: 499 }, /total is 5.00 EUR.*not 4.99/],
  ]) {
    assert.match(await server.refusal("place_order", { ...pens, ...change }), cause);
  }
  assert.deepEqual(await orders(server), []);
});

test("from the limit up an order waits, and two decisions at once have one winner", async (t) => {
  const server = await startOffice(t);
  const { order } = await server.call("place_order", { items: [{ sku: "PEN", qty: 80 }], costCenter: "SALES" });
  assert.deepEqual(trail(order), ["placed done", "approval pending"]);
  assert.equal((await server.call("list_orders", { scope: "toApprove" })).orders.length, 1);
  const decide = (decision) =>
    server.answer("decide_order", { orderNumber: order.number, decision, comment: decision });
  const winners = (await Promise.all(times(10, (index) => decide(index % 2 ? "approve" : "reject")))).filter(
    ({ isError }) => !isError,
  );
  assert.equal(winners.length, 1);
  assert.deepEqual(await orders(server), [winners[0].data.order]);
  assert.partialDeepStrictEqual(winners[0].data.order.approvals, [
    { step: "placed" },
    { step: "approval", by: "local user" },
  ]);
});

test("an open order can be cancelled once, and a rejected one not at all", async (t) => {
  const server = await startOffice(t);
  const [open, rejected] = await Promise.all(
    ["a", "b"].map(async (requestId) => ({
      orderNumber: (await server.call("place_order", { ...desk, requestId })).order.number,
    })),
  );
  await server.call("cancel_order", open);
  assert.deepEqual(trail((await server.call("cancel_order", open)).order), ["placed done", "cancelled done"]);
  assert.match(await server.refusal("decide_order", { ...open, decision: "approve" }), /already been cancelled/);
  await server.call("decide_order", { ...rejected, decision: "reject" });
  assert.match(await server.refusal("cancel_order", rejected), /already been rejected/);
});

test("a running server sees an import, samples go, and placed orders keep their prices", async (t) => {
  const server = await startServer(t);
  const paper = { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000", requestId: "r" };
  const { order } = await server.call("place_order", paper);
  await server.cli("catalog", "import", writeFile(t, "new.csv", "sku,name,price\nPAP-A4,Paper,9.99\n"));
  assert.deepEqual((await server.call("order_office_supplies")).catalog, [
    { sku: "PAP-A4", name: "Paper", priceCents: 999 },
  ]);
  await server.restart();
  assert.equal((await server.call("order_office_supplies")).catalog.length, 1);
  assert.deepEqual((await server.call("place_order", paper)).order, order);
});

test("20,000 articles are searched and paged, with a search word taken as text", async (t) => {
  const server = await startOffice(t, { catalog: bigCatalog(20_000) });
  const found = (search) => server.all("order_office_supplies", "catalog", { search });
  assert.equal((await found("BÜRO 1999")).length, 12);
  // The SKUs of articles 12, 120 to 129, and 1200 to 1299.
  assert.equal((await found("00012")).length, 111);
  assert.deepEqual([await found("%"), await found("_"), await found("' OR 1=1 --")], [[], [], []]);
});

test("a locked database gives a clear error, reads go on, and the same call works afterwards", async (t) => {
  const server = await startOffice(t);
  const lock = new DatabaseSync(`${server.dataDir}/office.db`, { timeout: 5000 });
  await server.call("list_flow_runs");
  lock.exec("BEGIN IMMEDIATE");
  const refusal = server.refusal("place_order", { ...pens, requestId: "r" });
  assert.equal((await server.call("list_flow_runs", { limit: 100 })).runs.length, 100);
  assert.match(await refusal, /database is not available.*locked/);
  lock.close();
  await server.call("place_order", { ...pens, requestId: "r" });
  assert.equal((await orders(server)).length, 1);
});

test("a full disk gives a clear error and loses no acknowledged order", async (t) => {
  const office = await startOffice(t);
  await office.program.stop();
  const options = { dataDir: office.dataDir, env: { FLOWDESK_DATABASE: `sqlite://${office.dataDir}/office.db` } };
  const server = await startServer(t, {
    ...options,
    through: ["/bin/sh", "-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "sh"],
  });
  let placed = -1;
  let answer;
  do answer = await server.answer("place_order", { ...pens, requestId: `r${++placed}` });
  while (!answer.isError && placed < 5000);
  assert.match(answer.text, /database is not available/);
  assert.ok(placed > 0 && (await server.call("order_office_supplies")).catalog.length === 3);
  await server.kill();
  assert.equal((await orders(await startServer(t, options))).length, placed);
});
