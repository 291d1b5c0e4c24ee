// Logic Apps beside Power Automate, and what is different about it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { failedInvoice, outage, replies, startCloud } from "../fakes/cloud/index.ts";
import { onDemand } from "../support/history.ts";
import { assertNothingRanTwice, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const originalVersion = /Logic Apps may run the original version of the workflow or the newest/;

test("one card recovers an outage in both sources, and names one that is down", async (t) => {
  const [cloud, arm] = [await startCloud(t), await startArm(t)];
  outage(cloud, { flows: 1, failuresEach: 3 });
  outage(arm, { flows: 2, failuresEach: 2 });
  const server = await startServer(t, { using: [cloud, arm], args: [...onDemand, ...unhurried] });
  await server.loaded("flow_health");

  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("7 open failures");
  await chat.inspect("sources-health");
  await chat.click("Details");
  await chat.sees("Contoso Integration: 4 · Contoso (default): 3");
  await chat.button("Resubmit…", chat.widget.locator(".cause")).waitFor();
  await chat.click("Resubmit 7 runs…");
  await chat.sees(originalVersion);
  await chat.inspect("sources-plan");
  await chat.click("Confirm");
  await chat.sees("Succeeded: 7");
  assert.deepEqual([cloud.resubmits.length, arm.resubmits.length], [3, 4]);
  [cloud, arm].forEach(assertNothingRanTwice);

  arm.fault({ reply: replies.serverError(503) });
  await server.restart();
  const list = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await list.sees("Flows in Logic Apps: Microsoft's service has a fault");
});

test("a workflow's advice, link, missing role, switch and history are those of Azure", async (t) => {
  const arm = await startArm(t);
  failedInvoice(arm);
  const quick = arm.addFlow({ name: "Quick", app: "erp", stateless: true });
  arm.roles.set("owner", ["Reader"]);
  const server = await startServer(t, { using: [arm], args: onDemand });

  const list = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await list.widget.getByRole("link", { name: "Open in the Azure portal" }).first().waitFor();
  await list.click("Details");
  await list.sees("a resubmission may ignore an edit");
  await list.click("Run again");
  await list.sees(originalVersion);
  await list.click("Confirm");
  await list.sees("Logic App Contributor");
  await list.inspect("sources-run");

  const health = await openChat(t, browser, server, "flow_health", sideBar);
  await health.click("Details");
  await health.sees("Stateless: no run history", health.row("erp/Quick"));
  assert.equal(await health.button("Switch off").count(), 1);

  const page = await openChat(t, browser, server, "get_flow", { ...sideBar, args: { flow: quick.id } });
  await page.sees("A stateless workflow keeps no run history.");
  await page.sees("can be switched on and off only in the Azure portal");
  assert.equal(await page.button("Switch off").count(), 0);
  await page.inspect("sources-flow");
});
