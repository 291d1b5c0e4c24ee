import assert from "node:assert/strict";
import { test } from "node:test";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { writeFile } from "../support/files.ts";
import { desk, pens, startOffice } from "../support/office.ts";

const numbers = ({ orders }) => orders.map(({ number }) => Number(number.slice(-1)));

for (const engine of ["sqlite", "postgres"]) {
  test(`filters narrow the list, and totals cover all its pages (${engine})`, async (t) => {
    const server = await startOffice(t, { database: engine === "postgres" ? (await newDatabase(t)).url : undefined });
    const placed = [];
    for (const order of [pens, desk, { ...desk, note: "100% für Jürgen" }, { ...pens, costCenter: "LAB" }])
      placed.push((await server.call("place_order", order)).order);
    await server.call("cancel_order", { orderNumber: "PO-10003" });
    const { text, data } = await server.answer("list_orders", { costCenter: "Sales", since: "90d", limit: 1 });
    const sums = { currency: "EUR", totalCents: 128_500, approvedCents: 500, pendingCents: 64_000 };
    assert.deepEqual([numbers(data), data.totals], [[3], { orders: 3, ...sums }]);
    assert.match(text, /In all: 3 orders\nTotal 1285.00 EUR \| approved, and so spent: 5.00/);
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
