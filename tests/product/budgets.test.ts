import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { writeFile } from "../support/files.ts";
import { budgets, catalog, importList, pens, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";

const left = async (server) =>
  (await server.call("order_office_supplies")).costCenters.map((center) => center.budgetLeftCents);
const place = async (server, requestId) => (await server.call("place_order", { ...pens, requestId })).order;

test("a budget is used up by what is approved, ordered or delivered, and an order above it waits", async (t) => {
  const server = await startOffice(t, { costCenters: budgets.replace("12.00", "10.00") });
  const [first, second, third] = [await place(server, "a"), await place(server, "b"), await place(server, "c")];
  assert.deepEqual([first.status, second.status, third.status], ["Approved", "Approved", "PendingApproval"]);
  assert.deepEqual([third.budgetLeftCents, await left(server)], [0, [0, undefined]]);
  await server.call("update_order", { orderNumber: first.number, status: "Delivered" });
  await server.call("decide_order", { orderNumber: third.number, decision: "approve" });
  await server.call("update_order", { orderNumber: third.number, status: "Ordered" });
  assert.match((await server.answer("order_office_supplies")).text, /SALES.*budget left: -5.00/);
  await server.call("cancel_order", { orderNumber: second.number });
  assert.deepEqual(await left(server), [0, undefined]);

  await importList(t, server, "cost-centers", budgets.replace("SALES", "K-20"));
  assert.deepEqual(await left(server), [200, undefined]);
  assert.match(await importList(t, server, "catalog", catalog, "--currency", "EUR"), /Amounts are in EUR/);
  await importList(t, server, "cost-centers", budgets);
  assert.match(await importList(t, server, "catalog", catalog, "--currency", "GBP"), /limits are in EUR/);
  assert.deepEqual(
    [await left(server), (await place(server, "d")).status],
    [[undefined, undefined], "PendingApproval"],
  );
});

test("a budget's period begins at midnight in the server's time zone", async (t) => {
  const server = await startOffice(t, { costCenters: budgets.replace("month", "year"), env: { TZ: "Asia/Tokyo" } });
  await place(server, "a");
  await server.call("place_order", { ...pens, items: [{ sku: "PEN", qty: 1 }] });
  const year = new Date(Date.now() + 9 * 3_600_000).getUTCFullYear();
  const database = new DatabaseSync(`${server.dataDir}/office.db`, { timeout: 5000 });
  database.exec(`UPDATE orders SET placed_at = ${Date.parse(`${year}-01-01T00:00+09:00`)} + id - 10002`);
  database.close();
  assert.deepEqual(await left(server), [1075, undefined]);
});

test("of many orders at once on two replicas, only those that fit pass", async (t) => {
  const database = await newDatabase(t);
  const replicas = [
    await startOffice(t, { database: database.url, costCenters: budgets }),
    await startServer(t, { using: [database] }),
  ];
  const orders = await Promise.all(times(30, (index) => place(replicas[index % 2], `r${index}`)));
  assert.equal(new Set(orders.map(({ number }) => number)).size, 30);
  assert.equal(orders.filter(({ status }) => status === "Approved").length, 2);
  assert.deepEqual(await left(replicas[1]), [200, undefined]);
});

test("budgets are read as people write them, and a bad one names its line and changes nothing", async (t) => {
  const server = await startOffice(t);
  const german = "Kostenstelle;Bezeichnung;Genehmiger;Freigabegrenze;Budget (€);Zeitraum\n";
  await importList(
    t,
    server,
    "cost-centers",
    `${german}1;IT;a@x.test;250,00;10.000;Jährlich\n2;HR;a@x.test;;0;pro Quartal\n3;Lab;;;;Monat\n`,
  );
  const before = (await server.call("order_office_supplies")).costCenters;
  assert.deepEqual(before, [
    { id: "1", name: "IT", budgetLeftCents: 1_000_000, budgetPeriod: "year" },
    { id: "2", name: "HR", budgetLeftCents: 0, budgetPeriod: "quarter" },
    { id: "3", name: "Lab" },
  ]);
  for (const [cells, cause] of [
    ["a@x.test,plenty,month", /line 3: the budget "plenty" is not an amount/],
    ["a@x.test,-5,month", /line 3: the budget "-5" is negative/],
    ["a@x.test,$5,month", /line 3: the budget "\$5" is not an amount in EUR/],
    ["a@x.test,5.000,month", /line 3: the budget "5.000" is ambiguous/],
    ["a@x.test,500,week", /line 3: the budgetPeriod "week" is not month, quarter or year/],
    ["a@x.test,500,", /line 3: the budget has no budgetPeriod/],
    [",500,month", /line 3: it has a budget but no approvers/],
  ]) {
    const file = writeFile(
      t,
      "list.csv",
      `id,name,approvers,budget,budgetPeriod\nA,Good,a@x.test,5,year\nB,Bad,${cells}\n`,
    );
    const { code, stderr } = await server.cli("cost-centers", "import", file);
    assert.match(stderr, cause);
    assert.deepEqual([code, (await server.call("order_office_supplies")).costCenters], [1, before]);
  }
});
