// Approving orders, and finding them again.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startIssuer } from "../fakes/issuer/index.ts";
import { times } from "../support/data.ts";
import { budgets, desk, importList, pens, startOffice } from "../support/office.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

test("the list filters by status, cost centre, period and text, and its totals follow", async (t) => {
  const server = await startOffice(t);
  for (const order of [pens, desk, { ...pens, costCenter: "LAB", note: "Für Jürgen" }])
    await server.call("place_order", order);
  const chat = await openChat(t, browser, server, "list_orders", { ...sideBar, args: { costCenter: "sales" } });
  await chat.sees("2 orders");
  await chat.sees("€5.00 spent · €640.00 waiting");
  assert.equal(await chat.select("Cost centre").inputValue(), "SALES");
  await chat.inspect("orders-filtered");
  await chat.click("Approve");
  await chat.widget.getByLabel("Comment").fill("Fine");
  await chat.widget.getByLabel("Comment").press("Enter");
  await chat.sees("€645.00 spent");
  assert.equal((await server.call("order_status", { orderNumber: "PO-10002" })).order.approvals[1].comment, "Fine");

  await chat.select("Period").selectOption("Last year");
  await chat.sees("There are no orders here.");
  await chat.select("Period").selectOption("This quarter");
  await chat.select("Cost centre").selectOption("All cost centres");
  await chat.sees("€650.00 spent");
  await chat.widget.getByLabel("Search").fill("juergen");
  await chat.sees(/^1 order$/);
  await chat.reload();
  await chat.sees(/^1 order$/);
  assert.equal(await chat.select("Period").inputValue(), "quarter");
  await chat.select("Status").selectOption("Rejected");
  await chat.sees("There are no orders here.");
});

test("a decision that is refused says why, and its comment stays in sight", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", desk);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("Reject");
  await chat.widget.getByLabel("Comment").fill("Too dear");
  await server.call("cancel_order", { orderNumber: "PO-10001" });
  await chat.click("Confirm");
  await chat.sees("already been decided or cancelled", chat.widget.locator("article"));
  await chat.sees("Nothing spent");
  assert.equal(await chat.widget.getByLabel("Comment").inputValue(), "Too dear");
  await chat.inspect("orders-refused");
});

test("a rejection that was cut off is not taken for done because somebody else has approved", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", desk);
  const chat = await openChat(t, browser, server, "list_orders", { ...sideBar, args: { scope: "toApprove" } });
  await chat.click("Reject");
  await chat.widget.getByLabel("Comment").fill("Too dear");
  await chat.block("decide_order");
  await server.call("decide_order", { orderNumber: "PO-10001", decision: "approve" });
  await chat.click("Confirm");
  await chat.sees("Approved", chat.widget.locator("article"));
  await chat.sees("Flowdesk could not be reached.", chat.widget.locator("article"));
  assert.equal(await chat.widget.getByLabel("Comment").inputValue(), "Too dear");
});

test("a cost centre's only approver is told before ordering that nobody could decide", async (t) => {
  const issuer = await startIssuer(t);
  const token = await issuer.token("grace");
  const server = await startOffice(t, { using: [issuer], token });
  const chat = await openChat(t, browser, server, "order_office_supplies", { ...sideBar, token, args: desk });
  const warning = chat.widget.getByText("Nobody could approve this order");
  await chat.click("Next");
  await warning.waitFor();
  await chat.select("Cost centre").selectOption("LAB");
  await warning.waitFor({ state: "detached" });
  await chat.select("Cost centre").selectOption("SALES");
  await chat.click("Next");
  await chat.hasInSight(warning);
  await chat.inspect("form-only-approver");
  await chat.click("Place order");
  await chat.sees("Have one added, or cancel it.");
});

test("an order is marked as ordered and delivered, and the budget of one that waits follows", async (t) => {
  const server = await startOffice(t, { costCenters: budgets });
  for (const qty of [10, 4]) await server.call("place_order", { ...pens, items: [{ sku: "PEN", qty }] });
  await server.call("place_order", { ...pens, items: [{ sku: "PAD", qty: 1 }] });
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.sees("Budget: €3.60 left");
  await chat.click("Cancel order", "Confirm");
  await chat.sees("Budget: €7.00 left");
  await chat.click("Mark as ordered");
  await chat.widget.getByLabel("Comment").fill("No. 77");
  await chat.button("Confirm").dblclick();
  await chat.button("Mark as delivered").waitFor();
  await chat.inspect("orders-ordered");
  await chat.loseAnswerOf("update_order");
  await chat.click("Mark as delivered", "Confirm");
  await chat.sees(/^Delivered$/, chat.widget.locator("#order-PO-10002"));
  await chat.sees("€5.00 spent · €12.50 waiting");
  assert.equal(await chat.widget.locator(".failure").count(), 0);
  await chat.widget.locator("#expand-PO-10002").click();
  await chat.sees("No. 77", chat.widget.locator(".trail"));
  await chat.inspect("orders-delivered");
});

test("a comment outlasts a change of language, a rejection shows it, and an opened last row comes into view", async (t) => {
  const server = await startOffice(t);
  for (const order of [desk, ...times(4, (index) => ({ ...pens, requestId: `r${index}` }))])
    await server.call("place_order", order);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("Reject");
  await chat.widget.getByLabel("Comment").fill("Too dear");
  await chat.page.evaluate(() => window.chat.changeContext({ locale: "de-DE" }));
  assert.equal(await chat.widget.getByLabel("Kommentar").inputValue(), "Too dear");
  await chat.click("Ablehnen", "Bestätigen");
  await chat.sees("Too dear", chat.widget.locator("#order-PO-10001"));
  await chat.sees(/^20,00.€ ausgegeben$/);
  await chat.widget.locator("#expand-PO-10001").click();
  await chat.hasInSight(chat.widget.locator(".trail"));
  await chat.inspect("orders-rejected");
});

test("every charged cost centre can be chosen, no filter is cut, and the sums say what they hold", async (t) => {
  const list = `id,name,approvers\n${times(120, (index) => `C${index},Team ${index},\n`).join("")}`;
  const server = await startOffice(t, { costCenters: list });
  const items = [...pens.items, { sku: "PAD", qty: 1 }];
  for (let index = 0; index < 60; index++) await server.call("place_order", { items, costCenter: `C${index}` });
  await importList(t, server, "cost-centers", list.replace("C0,Team 0", "C0,Legal"));
  const spareWidth = (select) => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = getComputedStyle(select).font;
    return select.clientWidth - pen.measureText(select.selectedOptions[0].text).width;
  };
  for (const width of [257, 760]) {
    const chat = await openChat(t, browser, server, "list_orders", { width });
    await chat.select("Cost centre").selectOption("C0 · Legal");
    await chat.widget.getByLabel("Search").fill("thick pad");
    await chat.sees("Showing “pad”");
    await chat.sees("€3.40 spent");
    await chat.sees("Includes €3.40 ordered when it was “C0 Team 0”.");
    await chat.select("Period").selectOption("This quarter");
    await chat.settled();
    for (const select of await chat.widget.getByRole("combobox").all())
      assert.ok((await select.evaluate(spareWidth)) > 20);
    await chat.inspect(`orders-sums-${width}`);
  }
  const form = await openChat(t, browser, server, "order_office_supplies", { ...sideBar, args: { items } });
  await form.reviewFor("C119");
  await form.sees("Cost centre: C119");
});

test("an empty list says whose orders it would hold", async (t) => {
  const issuer = await startIssuer(t);
  const token = await issuer.token("ada");
  const server = await startOffice(t, { using: [issuer], token });
  const chat = await openChat(t, browser, server, "list_orders", { ...sideBar, token, args: { costCenter: "LAB" } });
  await chat.sees("no orders here that you placed or may approve");
  await chat.inspect("orders-of-others");
});
