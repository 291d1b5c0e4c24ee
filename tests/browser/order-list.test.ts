// Approving orders, and finding them again.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startIssuer } from "../fakes/issuer/index.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

test("the list filters by status, cost centre, period and text, and its totals follow", async (t) => {
  const server = await startOffice(t);
  for (const order of [pens, desk, { ...pens, costCenter: "LAB", note: "Für Jürgen" }])
    await server.call("place_order", order);
  const chat = await openChat(t, browser, server, "list_orders", { ...sideBar, args: { costCenter: "sales" } });
  await chat.sees("2 orders: €645.00");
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
  await chat.sees("3 orders: €650.00");
  await chat.widget.getByLabel("Search").fill("juergen");
  await chat.sees("1 order: €5.00");
  await chat.reload();
  await chat.sees("1 order: €5.00");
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
  await chat.sees("€640.00 not bought");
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
  await chat.sees("€640.00 spent");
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
