// A team's desk in the card: its filter, whose turn it is, maintenance and the report.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failures } from "../fakes/cloud/index.ts";
import { startDataverse } from "../fakes/dataverse.ts";
import { startDemo } from "../support/demo.ts";
import { onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { setTeams, threeFlows } from "../support/teams.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

async function startDesk(t) {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  for (const flow of Object.values(threeFlows(cloud))) flow.addRun({ minutesAgo: 5, actions: failures.unavailable() });
  await setTeams(server);
  return server;
}

test("the chosen team holds for the plan, after a reload and in the next card", async (t) => {
  const server = await startDesk(t);
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("3 open failures");
  await chat.widget.locator("#team").selectOption("Finance");
  await chat.sees("1 open failure");
  await chat.inspect("team");
  await chat.reload();
  await chat.sees("1 open failure");
  await chat.scrollTo(await server.client.callTool({ name: "list_flow_runs", arguments: {} }));
  await eventually(async () =>
    assert.partialDeepStrictEqual(await chat.calls("list_flow_runs"), [{ team: "Finance" }]),
  );
  await chat.scrollTo(await server.client.callTool({ name: "flow_health", arguments: {} }));
  await chat.click("Resubmit 1 run…");
  await chat.sees("Invoices");
  assert.partialDeepStrictEqual(await chat.calls("plan_resubmission"), [{ team: "Finance" }]);
});

test("a cause is assigned, mine is one click, and maintenance is planned for the team that is shown", async (t) => {
  const server = await startDesk(t);
  const chat = await openChat(t, browser, server, "flow_health", { ...sideBar, args: { team: "Finance" } });
  await chat.click("Details");
  await chat.click("Assign");
  await chat.inspect("assign");
  await chat.button("Confirm").dblclick();
  await chat.sees("Assigned to local user");
  await chat.widget.locator("#team").selectOption("");
  await chat.sees("1 of them assigned to local user");
  await chat.click("Mine (1)");
  await chat.sees("1 open failure");
  await chat.click("Show everybody's");
  await chat.widget.locator("#team").selectOption("HR & Pay");
  await chat.click("Plan maintenance");
  const start = `${new Date().getUTCFullYear() + 1}-03-01T20:00`;
  await chat.widget.locator("#muting-start").fill(start);
  await chat.widget.locator("#muting-span").selectOption("4h");
  await chat.inspect("maintenance");
  await chat.click("Confirm");
  await chat.sees("1 maintenance is planned");
  const [{ flows, from, until }] = (await server.loaded("flow_health")).mutings;
  assert.deepEqual([flows, Date.parse(until) - Date.parse(from)], ["Leave", 4 * 3_600_000]);

  // Somebody else may have ended it since.
  await chat.button("Undo").waitFor();
  await chat.click("Refresh");
  await eventually(async () => assert.equal(await chat.button("Undo").count(), 0));
});

test("a run from Dataverse offers nothing that it cannot do, and no failure is no all-clear", async (t) => {
  const dataverse = await startDataverse(t);
  dataverse.addFailure(dataverse.addFlow("Invoices"), 5);
  const server = await startServer(t, { using: [dataverse], args: onDemand });
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await chat.click("Details");
  await chat.sees("Dataverse only records how runs ended");
  assert.equal(await chat.button(/Run again|Correct|Steps and data/).count(), 0);
  await chat.inspect("dataverse-run");
  await chat.click("Mark as handled", "Confirm");
  await chat.sees("Marked as handled");
  const health = await openChat(t, browser, server, "flow_health", sideBar);
  await health.sees("No failure is known, but the last hour may be missing.");
  await health.inspect("dataverse-health");
});

test("the demo has two teams, and the last month's report shows both", async (t) => {
  const server = await startDemo(t);
  for (const width of [257, 760]) {
    const chat = await openChat(t, browser, server, "flow_health", { dialect: "vscode", width });
    await chat.click("Details");
    await chat.widget.locator("#period").selectOption("Last month");
    await chat.widget.locator(".report table").last().scrollIntoViewIfNeeded();
    assert.deepEqual(await chat.widget.locator(".report .name").allTextContents(), ["Finance", "HR"]);
    await chat.inspect(`report-${width}`);
  }
});
