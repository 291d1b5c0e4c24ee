import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { times } from "../support/data.ts";
import { bigCatalog, writeFile } from "../support/files.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";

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

test("what is wrong with an order is named, and nothing is stored", async (t) => {
  const server = await startOffice(t);
  const qty = (...quantities) => ({ items: quantities.map((qty) => ({ sku: "PEN", qty })) });
  for (const [change, cause] of [
    [{ items: [{ sku: "INK", qty: 1 }] }, /no SKU "INK"/],
    [{ costCenter: "HR" }, /no cost centre "HR"/],
    [{ items: [] }, /at least one/],
    ...[qty(0), qty(-1), qty(1.5), qty("two"), qty(10_001), qty(6000, 6000)].map((change) => [change, /1 to 10,000/]),
    [qty(...times(201, () => 1)), /at most 200 lines/],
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

test("the export opens in Excel with users' text as text", async (t) => {
  const server = await startOffice(t, { catalog: 'sku,name,price\n007,"=HYPERLINK(""x""), Größe 2",1249.50\n' });
  const { order } = await server.call("place_order", { items: [{ sku: "007", qty: 2 }], costCenter: "LAB" });
  await server.call("decide_order", { orderNumber: order.number, decision: "approve", comment: "@SUM(1)\nfine" });
  for (const [args, delimiter, total] of [
    [[], ",", "2499.00"],
    [["--separator", "semicolon"], ";", "2499,00"],
  ]) {
    const { stdout } = await server.cli("orders", "export", ...args);
    assert.match(stdout, /^\uFEFFnumber.*\r\n/);
    const row = { sku: "'007", name: `'=HYPERLINK("x"), Größe 2`, orderTotal: total, comment: "'@SUM(1)\nfine" };
    assert.partialDeepStrictEqual(parse(stdout, { bom: true, columns: true, delimiter }), [row]);
  }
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
  await office.program.signal("SIGTERM");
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
