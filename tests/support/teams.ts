import type { Cloud } from "../fakes/cloud/index.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { runCli } from "./process.ts";
import type { Scope } from "./scope.ts";
import type { Server, Settings } from "./server.ts";

/** A channel for Finance, one for "HR & Pay", and one for the rest. */
export async function startChannels(scope: Scope) {
  const rest = await startReceiver(scope);
  const [finance, hr] = [await startReceiver(scope, rest.secret), await startReceiver(scope, rest.secret)];
  const env = { ...rest.forAlerts.env, FLOWDESK_ALERT_URL_FINANCE: finance.url, FLOWDESK_ALERT_URL_HR___PAY: hr.url };
  return { args: [], env, finance, hr, rest };
}

export function threeFlows(cloud: Cloud) {
  const [invoices, leave, news] = ["Invoices", "Leave", "News"].map((name) => cloud.addFlow({ name }));
  for (const flow of [invoices, leave, news]) flow.addRun({ minutesAgo: 90 });
  return { invoices, leave, news };
}

export async function setTeams(server: Server): Promise<void> {
  await server.call("configure_flow", { flow: "Invoices", team: "Finance" });
  await server.call("configure_flow", { flow: "Leave", team: "HR & Pay" });
}

/** Runs a command on a server's data, with these fakes. */
export function operator(scope: Scope, { dataDir }: { dataDir: string }, ...using: Settings[]) {
  const env = Object.assign({}, ...using.map((fake) => fake.env));
  return (...args: string[]) => runCli(scope, [...args, ...using.flatMap((fake) => fake.args)], { dataDir, env });
}
