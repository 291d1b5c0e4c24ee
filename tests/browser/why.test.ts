// Why a flow broke, why no run started, and whom a run waits for.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { approvals, brokenByEdit, days, replies, vendorDefinition } from "../fakes/cloud/index.ts";
import { onDemand } from "../support/history.ts";
import { named, startTenant } from "../support/tenant.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

test("health leads to the edit in one click, and that to the last success", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { good } = brokenByEdit(cloud);
  await server.loaded("flow_health");
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click(/^Began after the edit of .* to Post$/);
  const lookUp = chat.widget.locator(".change", { hasText: "Look up vendor" });
  await chat.sees("Bears on the failing step", lookUp);
  assert.deepEqual(await lookUp.locator("mark").allTextContents(), ["Vendors", "Suppliers"]);
  await chat.click("Show the last success");
  await chat.sees(good.id);
});

test("a search that finds nothing leads to the trigger, and the chosen version outlasts a reload", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { flow } = brokenByEdit(cloud);
  await server.loaded("flow_health");
  const conditions = [{ expression: "@equals(1, '<b>2</b>')" }];
  flow.edit(1, {
    definition: { ...vendorDefinition(), triggers: { [flow.trigger]: { type: "OpenApiConnection", conditions } } },
  });
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, args: { search: "4711" } });
  await chat.select("Why no run?").selectOption({ label: "Pay vendors" });
  await chat.sees("@equals(1, '<b>2</b>')");
  await chat.sees("or the condition did not hold");
  await chat.select("Compare today's with…").selectOption({ index: 2 });
  await chat.sees("conditions[0] › expression · added");
  await chat.reload();
  await chat.sees("conditions[0] › expression · added");
  await chat.select("Compare today's with…").selectOption({ index: 0 });
  await chat.widget.locator(".change").waitFor({ state: "detached" });
});

test("a waiting run names its people until they have answered", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const run = approvals(cloud).addWaiting(days(3));
  const chat = await openChat(t, browser, server, "get_flow_run", { ...sideBar, args: named(run) });
  await chat.sees("ada@contoso.test, max@contoso.test");
  await chat.sees("asks everybody again");
  run.status = "Succeeded";
  await chat.widget.getByText("Waiting for").waitFor({ state: "detached" });
});

test("an outage at the very first call clears by itself", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  brokenByEdit(cloud);
  const mend = cloud.fault({ reply: replies.serverError(503) });
  const context = { toolInfo: { tool: { name: "list_flow_runs", inputSchema: { type: "object" } } } };
  const chat = await openChat(t, browser, server, "list_flow_runs", { context });
  await chat.sees("Microsoft's service has a fault");
  mend();
  await chat.row("Pay vendors").waitFor();
});
