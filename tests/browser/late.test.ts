// Answers that come after the person has gone on.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { outage, replies } from "../fakes/cloud/index.ts";
import { startOffice } from "../support/office.ts";
import { startTenant } from "../support/tenant.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

test("a first result that comes late leaves the basket, and after a reload the order is there", async (t) => {
  const server = await startOffice(t);
  const tool = (await server.client.listTools()).tools.find(({ name }) => name === "order_office_supplies");
  const chat = await openChat(t, browser, server, tool.name, {
    ...sideBar,
    delivery: "lost",
    context: { toolInfo: { tool } },
  });
  await chat.widget.locator("#qty-PEN").fill("7");
  await chat.deliverResult();
  await chat.reviewFor("LAB");
  await chat.click("Place order");
  await chat.sees("PO-10001");
  await chat.page.evaluate(() => (window.chat.showing.delivery = "normal"));
  await chat.reload();
  await chat.sees("PO-10001");
});

test("a widget that waits for its result never shows another's screens", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 1 });
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, delivery: "lost" });
  await chat.click("Flow health", "Resubmit 5 runs…");
  await chat.sees("5 runs in 1 flow");
  await chat.scrollTo(await server.client.callTool({ name: "list_orders" }));
  await chat.sees("No result has arrived.");
  await chat.deliverResult();
  await chat.sees("There are no orders here.");
});

test("a write's failure is said in its row, though the filter has changed meanwhile", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 1 });
  cloud.fault({ on: "resubmit", reply: replies.error(403, "Forbidden", "No.") });
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  const release = await chat.delay("resubmit_flow_run");
  await chat.click("Run again", "Confirm");
  await chat.select("Status").selectOption("Running");
  await chat.sees("No runs match.");
  await chat.select("Status").selectOption("Failed");
  await chat.sees("Sending…");
  release();
  await chat.sees("Your account has no access to it.");
});

test("an order that is placed after its form was left shows in the list", async (t) => {
  const chat = await openChat(t, browser, await startOffice(t), "list_orders", sideBar);
  await chat.click("New order");
  await chat.widget.locator("#qty-PEN").fill("7");
  const release = await chat.delay("place_order");
  await chat.reviewFor("LAB");
  await chat.click("Place order", "Return");
  await chat.settled();
  await chat.sees("There are no orders here.");
  release();
  await chat.sees("PO-10001");
  await chat.click("New order");
  await chat.sees("0 articles");
});

test("a new filter closes an open question, and keeps the focus", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 1 });
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await chat.click("Run again");
  await chat.button("Confirm").waitFor();
  await chat.select("Status").focus();
  await chat.select("Status").selectOption("Failed");
  await chat.settled();
  await chat.button("Run again").first().waitFor();
  assert.deepEqual([await chat.button("Confirm").count(), await chat.focused()], [0, "Status"]);
});
