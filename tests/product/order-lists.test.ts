import assert from "node:assert/strict";
import { test } from "node:test";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { writeFile } from "../support/files.ts";
import { desk, importList, pens, startOffice } from "../support/office.ts";

const numbers = ({ orders }) => orders.map(({ number }) => Number(number.slice(-1)));

for (const engine of ["sqlite", "postgres"]) {
  test(`filters narrow the list, and totals cover all its pages (${engine})`, async (t) => {
    const server = await startOffice(t, { database: engine === "postgres" ? (await newDatabase(t)).url : undefined });
    const placed = [];
    for (const order of [pens, desk, { ...desk, note: "100% für Jürgen" }, { ...pens, costCenter: "LAB" }])
      placed.push((await server.call("place_order", order)).order);
    await server.call("cancel_order", { orderNumber: "PO-10003" });
    const { text, data } = await server.answer("list_orders", { costCenter: "Sales", since: "90d", limit: 1 });
    const sums = { currency: "EUR", totalCents: 64_500, approvedCents: 500, pendingCents: 64_000 };
    assert.deepEqual([numbers(data), data.totals], [[3], { orders: 3, ...sums }]);
    assert.match(text, /In all: 3 orders\nSpent 5.00 EUR \| waiting for approval: 640.00\n/);
    assert.equal((await server.call("list_orders", { status: "Cancelled" })).totals.totalCents, 64_000);
    const next = await server.call("list_orders", { costCenter: "Sales", cursor: data.nextCursor });
    assert.deepEqual([numbers(next), next.totals], [[2, 1], data.totals]);

    const at = placed[2].placedAt;
    const from = placed.filter(({ placedAt }) => Date.parse(placedAt) >= Date.parse(at)).length;
    for (const [args, wanted] of [
      [{ status: "Approved" }, [4, 1]],
      [{ status: "pending" }, [2]],
      [{ status: "Approved", scope: "toApprove" }, []],
      [{ since: at }, [4, 3, 2, 1].slice(0, from)],
      [{ until: at }, [4, 3, 2, 1].slice(from)],
      [{ search: "juergen DESK" }, [3]],
      [{ search: "%" }, [3]],
      [{ search: "po-10002" }, [2]],
      [{ search: "laboratory" }, [4]],
      [{ search: "priceCents" }, []],
    ]) {
      const list = await server.call("list_orders", args);
      assert.deepEqual([numbers(list), list.totals.orders], [wanted, wanted.length], JSON.stringify(args));
    }
    assert.match(await server.refusal("list_orders", { costCenter: "Marketing" }), /no cost centre "Marketing"/);
    assert.match(await server.refusal("list_orders", { status: "Lost" }), /PendingApproval/);
    assert.match(await server.refusal("list_orders", { since: "1h", until: "2h" }), /must be earlier/);
  });
}

test("a removed cost centre's orders are still found, and currencies are summed apart", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", pens);
  await server.cli("catalog", "import", writeFile(t, "list.csv", "sku,name,price\nPEN,Pen,2\n"), "--currency", "CHF");
  await server.call("place_order", { ...pens, requestId: "francs" });
  await server.cli("cost-centers", "import", writeFile(t, "list.csv", "id,name,approvers\nA,Lab,\nB,Lab,\n"));
  assert.partialDeepStrictEqual((await server.call("list_orders", { costCenter: "sales" })).totals, {
    orders: 2,
    currency: "CHF",
    totalCents: 800,
    otherCurrencies: [{ currency: "EUR", totalCents: 500 }],
  });
  assert.match(await server.refusal("list_orders", { costCenter: "lab" }), /Give one's id: "A", "B"/);
});

test("a search for an article sums its lines, and one for anything else whole orders", async (t) => {
  const catalog = "sku,name,price\nA,Copy paper,5\nB,Paper clips,1\nC,Toner,80\n";
  const server = await startOffice(t, { catalog });
  const items = ["A", "B", "C"].map((sku) => ({ sku, qty: 1 }));
  await server.call("place_order", { items, costCenter: "LAB", note: "urgent" });
  const wanted = {
    paper: 600,
    "copy paper": 500,
    "clips, toner": 8100,
    "urgent toner": 8000,
    urgent: 8600,
    "PO-10001": 8600,
  };
  for (const [search, cents] of Object.entries(wanted)) {
    const { totals } = await server.call("list_orders", { search });
    assert.deepEqual(
      [totals.totalCents, totals.approvedCents, !totals.matchingLines],
      [cents, cents, cents === 8600],
      search,
    );
  }
  const { text } = await server.answer("list_orders", { search: "printer paper" });
  assert.match(text, /Nothing has all the words.*"paper"[^]*lines that match.*\nSpent 6.00/);
});

test("costCenterLimit lists the cost centres that an answer would leave out", async (t) => {
  const costCenters = `id,name,approvers\n${times(120, (index) => `C${index},Team ${index},\n`).join("")}`;
  const server = await startOffice(t, { costCenters });
  for (let index = 0; index < 30; index++) await server.call("place_order", { ...pens, costCenter: `C${index}` });
  for (const [tool, all] of Object.entries({ list_orders: 30, order_office_supplies: 120 })) {
    const [cut, whole] = [await server.call(tool), await server.call(tool, { costCenterLimit: 500 })];
    assert.deepEqual([cut.costCenters.length, cut.moreCostCenters], [25, true]);
    assert.deepEqual([whole.costCenters.length, whole.moreCostCenters], [all, undefined]);
  }
});

for (const engine of ["sqlite", "postgres"]) {
  test(`a cost centre's spending follows it to a new id, and an id's former name is named (${engine})`, async (t) => {
    const database = engine === "postgres" ? (await newDatabase(t)).url : undefined;
    const list = (...rows) => `id,name,approvers\n${rows.map((row) => `${row},\n`).join("")}`;
    const server = await startOffice(t, {
      database,
      costCenters: list("2000,Sales", "4000,Marketing", "1,IT", "2,HR"),
    });
    const place = (costCenter, qty) => server.call("place_order", { items: [{ sku: "PEN", qty }], costCenter });
    for (const [costCenter, qty] of [
      ["2000", 1],
      ["4000", 2],
      ["1", 4],
      ["2", 8],
    ])
      await place(costCenter, qty);
    const report = await importList(t, server, "cost-centers", list("2000,Legal", "K-40,Marketing", "2,IT", "1,HR"));
    assert.match(report, /New ids.*: 4000 → K-40, 1 → 2, 2 → 1\nNew names.*: 2000 Sales → Legal/);
    await place("Legal", 16);
    await place("Marketing", 32);
    const pensOf = { Marketing: 34, "K-40": 34, 4000: 34, IT: 4, HR: 8, Sales: 1, Legal: 17 };
    for (const [costCenter, count] of Object.entries(pensOf))
      assert.equal((await server.call("list_orders", { costCenter })).totals.totalCents, count * 125, costCenter);
    const { text, data } = await server.answer("list_orders", { costCenter: "2000" });
    assert.deepEqual(data.totals.formerly, [{ id: "2000", name: "Sales", currency: "EUR", totalCents: 125 }]);
    assert.match(text, /1.25 EUR was charged when the cost centre was 2000 "Sales"/);
  });
}

async function signedIn(t) {
  const issuer = await startIssuer(t);
  const server = await startOffice(t, { using: [issuer] });
  const [ada, grace, alan] = await Promise.all(
    ["ada", "grace", "alan"].map(async (name) => server.as({ token: await issuer.token(name) })),
  );
  return { server, ada, grace, alan };
}

test("an approver keeps the orders that they decided, and nobody's totals count an order that they cannot see", async (t) => {
  const { server, ada, grace, alan } = await signedIn(t);
  await ada.call("place_order", { ...pens, deliverTo: "Ada's desk" });
  await ada.call("place_order", desk);
  await grace.call("decide_order", { orderNumber: "PO-10002", decision: "approve" });
  const sales = (user) => user.call("list_orders", { costCenter: "SALES" });
  const [whole, hidden] = [await sales(grace), await sales(alan)];
  assert.deepEqual([numbers(whole), whole.totals.approvedCents, whole.totals.partial], [[2, 1], 64_500, undefined]);
  assert.deepEqual([hidden.totals.totalCents, hidden.totals.partial, hidden.costCenters], [0, true, undefined]);
  assert.equal((await grace.call("order_office_supplies")).deliverTo, undefined);

  await server.cli(
    "cost-centers",
    "import",
    writeFile(t, "list.csv", "id,name,approvers\nSALES,Sales,x@contoso.example\n"),
  );
  assert.deepEqual(numbers(await grace.call("list_orders")), [2]);
});

test("the form tells a cost centre's only approver from which total nobody could decide", async (t) => {
  const { ada, grace } = await signedIn(t);
  const limits = async (user) =>
    (await user.call("order_office_supplies")).costCenters.map((center) => center.undecidableFromCents);
  assert.deepEqual(
    [await limits(grace), await limits(ada)],
    [
      [10_000, undefined],
      [undefined, undefined],
    ],
  );
  assert.match((await grace.answer("order_office_supplies")).text, /SALES.*no other approver.*100.00/);
  assert.match((await grace.answer("place_order", desk)).text, /nobody can decide it/);
  assert.equal((await grace.call("place_order", pens)).order.undecidable, undefined);
  assert.equal((await ada.call("place_order", desk)).order.undecidable, undefined);
});

test("a waiting order can be decided after its cost centre got a new id, or was removed", async (t) => {
  const { server, ada, grace, alan } = await signedIn(t);
  await ada.call("place_order", desk);
  await ada.call("place_order", { ...desk, costCenter: "LAB" });
  const list = "id,name,approvers\n4100,Sales,grace@contoso.example\n";
  assert.match(
    await importList(t, server, "cost-centers", list),
    /new id: PO-10001 \(4100\)\n.*removed.*PO-10002 \(LAB\)/,
  );
  await importList(t, server, "cost-centers", list);
  assert.match((await server.cli("doctor")).stdout, /warn.*PO-10001 on SALES, now 4100; PO-10002 on LAB/);
  assert.ok((await ada.call("list_orders")).orders.every(({ undecidable }) => !undecidable));
  for (const [approver, number] of [
    [grace, 1],
    [alan, 2],
  ]) {
    assert.deepEqual(numbers(await approver.call("list_orders", { scope: "toApprove" })), [number]);
    await approver.call("decide_order", { orderNumber: `PO-1000${number}`, decision: "approve" });
  }
  await importList(t, server, "cost-centers", list);
  assert.equal((await alan.call("list_orders", { costCenter: "LAB" })).totals.partial, true);
  assert.doesNotMatch((await server.cli("doctor")).stdout, /PO-/);
});
