// From Approved to Ordered and Delivered.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startIssuer } from "../fakes/issuer/index.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { eventually } from "../support/wait.ts";

const orderNumber = "PO-10001";
const ordered = { orderNumber, status: "Ordered" };
const delivered = { orderNumber, status: "Delivered" };

test("an order is ordered and delivered, each once and with its event, and stays spent", async (t) => {
  const receiver = await startReceiver(t);
  const server = await startOffice(t, { using: [receiver] });
  await server.call("place_order", pens);
  for (const args of [{ ...ordered, note: "Supplier's no. 77" }, delivered]) {
    const answers = await Promise.all(times(5, () => server.call("update_order", args)));
    assert.equal(answers.filter(({ duplicate }) => !duplicate).length, 1);
    const { totals } = await server.call("list_orders", { status: args.status });
    assert.partialDeepStrictEqual(totals, { orders: 1, totalCents: 500, approvedCents: 500 });
    assert.partialDeepStrictEqual(await server.call("place_order", pens), {
      duplicate: true,
      order: { number: orderNumber },
    });
    assert.equal((await server.call("order_office_supplies", pens)).justOrdered, orderNumber);
    assert.deepEqual((await server.answer("cancel_order", { orderNumber })).problem, { code: "orderSent" });
  }
  assert.match(await server.refusal("update_order", ordered), /already been marked as delivered/);
  await server.restart();
  assert.partialDeepStrictEqual((await server.call("order_status", { orderNumber })).order.approvals.slice(2), [
    { step: "ordered", by: "local user", comment: "Supplier's no. 77" },
    { step: "delivered" },
  ]);
  const events = ["order.placed", "order.approved", "order.ordered", "order.delivered"];
  await eventually(() => assert.deepEqual(receiver.eventsOf(orderNumber), events));
});

test("an order that waits or was rejected is neither ordered nor delivered", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", desk);
  assert.match(await server.refusal("update_order", ordered), /still waits for approval/);
  await server.call("decide_order", { orderNumber, decision: "reject" });
  assert.match(await server.refusal("update_order", delivered), /already been rejected/);
  assert.match(await server.refusal("update_order", { orderNumber, status: "Approved" }), /Ordered/);
});

async function signedIn(t, args = []) {
  const issuer = await startIssuer(t);
  const server = await startOffice(t, { using: [issuer], args });
  const as = async (name, claims) => server.as({ token: await issuer.token(name, claims) });
  const [ada, bob, grace] = await Promise.all(["ada", "bob", "grace"].map((name) => as(name)));
  await ada.call("place_order", pens);
  return { as, ada, bob, grace };
}

test("the buyer may say so, and the cost centre's approvers while no purchaser is named", async (t) => {
  const { ada, bob, grace } = await signedIn(t);
  assert.match(await bob.refusal("update_order", ordered), /No order/);
  assert.equal((await grace.call("update_order", ordered)).order.status, "Ordered");
  assert.equal((await ada.call("update_order", delivered)).order.status, "Delivered");
});

test("a purchaser sees and updates every order, but decides and cancels none", async (t) => {
  const { as, ada, bob, grace } = await signedIn(t, ["--purchaser", "Bob@contoso.example"]);
  assert.match(await grace.refusal("update_order", ordered), /Only purchasing or the person/);
  const waiting = { orderNumber: (await ada.call("place_order", desk)).order.number };
  const { totals } = await bob.call("list_orders");
  assert.deepEqual([totals.orders, totals.partial], [2, undefined]);
  assert.deepEqual((await bob.call("list_orders", { scope: "toApprove" })).orders, []);
  assert.match(await bob.refusal("decide_order", { ...waiting, decision: "approve" }), /not an approver/);
  assert.match(await bob.refusal("cancel_order", waiting), /Only the person who placed/);
  assert.equal((await bob.call("update_order", ordered)).order.status, "Ordered");
  const successor = await as("successor", { preferred_username: "bob@contoso.example" });
  assert.match(await successor.refusal("update_order", delivered), /No order/);
});
