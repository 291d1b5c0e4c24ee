// A working day's light load: flows run and fail, while people read, resubmit and order. Usage: mixed [MINUTES]
import { failures, startCloud, triggers } from "../fakes/cloud/index.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { pens, startOffice } from "../support/office.ts";
import { startPlan } from "../support/plans.ts";
import { withScope } from "../support/scope.ts";
import { named } from "../support/tenant.ts";
import { sleep } from "../support/wait.ts";
import { median, quietly, row } from "./measure.ts";

const minutes = Number(process.argv[2] ?? 10);
if (!(minutes >= 1)) throw new Error("MINUTES must be a number from 1 up");

await withScope(async (scope) => {
  const [cloud, receiver] = [await startCloud(scope), await startReceiver(scope)];
  const flows = times(20, (index) => cloud.addFlow({ name: `Sync ${index}` }));
  let runs = 0;
  function addRun(minutesAgo: number, fails: boolean) {
    const actions = fails ? failures.unavailable(runs) : undefined;
    return flows[runs % flows.length].addRun({ minutesAgo, actions, body: triggers.invoice(++runs) });
  }
  times(200, (index) => addRun(1000 - index, index % 21 === 0));
  const using = [cloud, receiver, receiver.forAlerts];
  const server = await startOffice(scope, { using, args: ["--watch-interval", "10"], through: quietly });

  async function round(serial: number): Promise<void> {
    const run = addRun(0.1, serial % 7 === 0);
    const calls = [
      () => server.call("flow_health"),
      () => server.call("list_flow_runs"),
      () => server.call("list_flow_runs", { search: String(serial) }),
      () => server.call("get_flow_run", named(run)),
      () => server.call("get_flow", { flow: run.flow.id }),
      () => server.call("list_activity"),
      () => server.call("place_order", { ...pens, requestId: `order-${serial}` }),
      () => server.call("list_orders"),
      () => server.client.readResource({ uri: widget }),
    ];
    for (const call of [calls[serial % calls.length], calls[(serial * 4 + 1) % calls.length]]) await call();
    if (serial % 14 === 0) await server.call("resubmit_flow_run", named(run));
    if (serial % 120 === 10) await startPlan(server);
  }

  const widget = (await server.client.listResources()).resources[0].uri;
  row("Minute", "Runs so far", "Memory, MiB", "Of that, not the binary's code");
  for (let minute = 1, serial = 0; minute <= minutes; minute++) {
    const samples = [];
    for (const end = Date.now() + 60_000; Date.now() < end; samples.push(server.program.memory))
      await Promise.all([sleep(1000), round(serial++)]);
    row(minute, runs, median(samples.map(({ now }) => now)), median(samples.map(({ data }) => data)));
  }
});
