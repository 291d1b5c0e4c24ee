// Ten minutes of clients that open sessions and streams and walk away.
import { get } from "node:http";
import { times } from "../support/data.ts";
import { initialize, rpc } from "../support/http.ts";
import { withScope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { sleep } from "../support/wait.ts";
import { quietly, row } from "./measure.ts";

await withScope(async (scope) => {
  const { url, program } = await startServer(scope, { through: quietly });
  let sessions = 0;

  async function visit(): Promise<void> {
    const headers = { "mcp-session-id": String((await initialize(url)).headers["mcp-session-id"]) };
    const name = ["list_flow_runs", "flow_health", "order_office_supplies"][sessions++ % 3];
    await rpc(url, "tools/call", { name }, headers);
    const stream = get(url, { headers, agent: false }).on("error", () => {});
    setTimeout(() => stream.destroy(), 2000).unref();
  }

  row("Minute", "Sessions so far", "Memory, MiB");
  for (let minute = 1; minute <= 10; minute++) {
    for (const end = Date.now() + 60_000; Date.now() < end;) await Promise.all([sleep(50), ...times(10, visit)]);
    row(minute, sessions, program.memory.now);
  }
});
