// An outage on Friday in three environments, as the card shows it on Monday.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { days } from "../fakes/cloud/history.ts";
import { button, callOf, connector, failures, people, succeeded, threeEnvironments } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { ids, onDemand } from "../support/history.ts";
import { sent, unhurried } from "../support/plans.ts";
import { named, startTenant } from "../support/tenant.ts";

import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const args = [...onDemand, ...unhurried];
const onFriday = (minute: number, body?: unknown) => ({
  minutesAgo: days(3) - minute,
  body,
  actions: failures.unavailable(minute),
});

function fridaysOutage(cloud) {
  const { invoices, leave } = threeEnvironments(cloud);
  const queue = cloud.addFlow({ name: "Orders from the queue" });
  const solution = { environment: people, ownership: "solution" };
  const accounts = cloud.addFlow({ name: "Create account", ...solution, definition: { triggers: button() } });
  const definition = { triggers: button(), actions: { Create_it: callOf(accounts) } };
  const call = { ...connector("Create_it", 502, "NoResponse", "No response"), during: [50, 2000] };
  const parent = cloud
    .addFlow({ name: "Onboard", ...solution, definition })
    .addRun({ ...onFriday(1), actions: [call] });
  accounts.addRun({ parent, actions: failures.unavailable() });

  const claims = [601, 602].map((ID) => invoices.addRun(onFriday(ID - 590, { ID, Title: "Taxi" })));
  invoices.addRun({ minutesAgo: days(2), body: { ID: 603, Title: "Taxi" } });
  const byHand = invoices.addRun(onFriday(20, { ID: 604, Title: "Hotel" }));
  invoices.resubmit(byHand, { status: "Succeeded" });
  const requests = times(3, (ID) => leave.addRun(onFriday(30 + ID, { ID, Title: `Request ${ID}` })));
  leave.addRun({ ...onFriday(40, { ID: 9, Title: "No approver" }), actions: failures.missingApprover() });
  const [, lastDelivery] = [1, 2].map((count) => queue.addRun(onFriday(50 + count, { MessageId: "m-1", count })));
  return [parent, ...claims, ...requests, lastDelivery];
}

test("on Monday, one confirmation recovers all that a retry can mend, and names the rest", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const mendable = fridaysOutage(cloud);
  await server.loaded("flow_health");

  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("9 open failures");
  await chat.inspect("backlog-health");
  await chat.click("Resubmit 7 runs…");
  await chat.sees("7 runs in 4 flows");
  await chat.sees("Child runs; their parents repeat them");
  await chat.sees("Another run got the same message");
  await chat.inspect("backlog-plan");
  await chat.button("Confirm").dblclick();
  await chat.sees("Succeeded: 7");
  assert.deepEqual(sent(cloud), ids(mendable).sort());

  await chat.click("Return");
  await chat.button("1 run needs a look…").waitFor();
  await chat.sees("1 open failure");
  assert.equal(await chat.button(/^Resubmit \d/).count(), 0);
  await chat.inspect("backlog-after");
  await chat.click("Details");
  await chat.sees("People: 1");
});

test("a plan shows what it holds and what is older, and takes each only when asked", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Claims" });
  const old = flow.addRun(onFriday(0, { Title: "Hotel" }));
  const doubted = flow.addRun({ ...onFriday(0, { Title: "Taxi" }), minutesAgo: 90 });
  flow.addRun({ minutesAgo: 60, body: { Title: "Taxi" } });

  const chat = await openChat(t, browser, server, "plan_resubmission", { ...sideBar, context: { locale: "de-DE" } });
  await chat.sees("1 älterer offener Fehler ist nicht in diesem Plan.");
  await chat.sees("Wartet auf Ihre Entscheidung");
  await chat.inspect("backlog-held");
  await chat.click("Ältere mit aufnehmen");
  await chat.sees("2 Ausführungen in 1 Flow");
  await chat.reload();
  await chat.click("Bestätigen");
  await chat.sees("Erfolgreich: 1");
  assert.deepEqual(sent(cloud), [old.id]);
  await chat.widget.locator("[id^=release-]").click();
  await chat.sees("Die Arbeit könnte schon getan sein.");
  await chat.click("Bestätigen");
  await chat.sees("Erfolgreich: 2");
  assert.deepEqual(sent(cloud), ids([old, doubted]).sort());
});

test("Run again names every side effect, and asks once more if the work turns out to be done", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Payments" });
  const steps = [succeeded("Pay_supplier"), ...times(38, (index) => succeeded(`Step_${index}`))];
  const actions = [...steps, connector("Post_to_ERP", 503, "ServiceUnavailable", "Down")];
  const run = flow.addRun({ body: { MessageId: "m-1" }, actions });

  const chat = await openChat(t, browser, server, "get_flow_run", { ...sideBar, args: named(run) });
  await chat.click("Run again");
  await chat.sees(/These steps will be repeated: Pay supplier, .* Step 37\./);
  flow.addRun({ minutesAgo: 0, body: { MessageId: "m-1" } });
  await chat.click("Confirm");
  await chat.sees("Nothing was sent. If the work is still to be done");
  await chat.inspect("backlog-done-meanwhile");
  assert.deepEqual(sent(cloud), []);
  await chat.click("Run again");
  await chat.sees(/A later run about the same item has succeeded. Confirm only if/);
  await chat.click("Confirm");
  await chat.sees("New run: Succeeded");
  assert.deepEqual(sent(cloud), [run.id]);
});
