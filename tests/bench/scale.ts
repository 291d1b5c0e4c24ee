// How time and memory grow with the data.
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { outage, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times, type Json } from "../support/data.ts";
import { bigCatalog, writeFile } from "../support/files.ts";
import { pens, startOffice } from "../support/office.ts";
import { launch } from "../support/process.ts";
import type { Scope } from "../support/scope.ts";
import { named } from "../support/tenant.ts";
import { compare, inTurn, median, milliseconds, quietly, type Figures } from "./measure.ts";

async function importing(scope: Scope, rows: number): Promise<Figures> {
  const [file, report] = [writeFile(scope, "catalog.csv", bigCatalog(rows)), writeFile(scope, "time", "")];
  await (
    await launch(scope, ["catalog", "import", file], { through: ["/usr/bin/time", "-o", report, "-f", "%e %M"] })
  ).exited;
  const [seconds, kibibytes] = readFileSync(report, "utf8").split(" ").map(Number);
  return { "Time, s": seconds, "Peak memory, MiB": kibibytes / 1024 };
}

async function placing(scope: Scope, database?: string): Promise<Figures> {
  const server = await startOffice(scope, { database, through: quietly });
  const place = (id: string) => milliseconds(() => server.call("place_order", { ...pens, requestId: id }));
  const alone = await inTurn(300, (index) => place(`alone-${index}`));
  const taken = await milliseconds(() =>
    Promise.all(times(32, (lane) => inTurn(60, (index) => place(`${lane}-${index}`)))),
  );
  return { "One caller, median ms": median(alone), "32 callers, a second": (32 * 60 * 1000) / taken };
}

async function everyTool(scope: Scope, scale: number): Promise<Figures> {
  const cloud = await startCloud(scope);
  const { flows, failed } = outage(cloud, { flows: 40 * scale, successesEach: 245 });
  const server = await startOffice(scope, {
    using: [cloud],
    catalog: `${bigCatalog(20_000 * scale - 1)}PEN,Pen,200\n`,
    through: quietly,
  });
  await server.call("place_order", pens);
  new DatabaseSync(`${server.dataDir}/office.db`, { timeout: 5000 }).exec(`
    WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${10_000 * scale})
    INSERT INTO orders SELECT id + n, owner, placed_by, placed_at, n, n, status, cost_center, cost_center_name, currency,
      total_cents, lines_json, trail_json, decided_by, note, deliver_to, search, moved_to FROM orders, copy;
    UPDATE counters SET value = (SELECT max(id) FROM orders)`);

  const figures: Figures = {};
  const once = async (name: string, work: () => Promise<Json>) => void (figures[name] = await milliseconds(work));
  const typical = async (tool: string, args: (index: number) => Json = () => ({}), name = `\`${tool}\``) => {
    figures[name] = median(await inTurn(9, (index) => milliseconds(() => server.call(tool, args(index)))));
  };
  await once("`list_flow_runs`, all flows, cold", () => server.loaded("list_flow_runs"));
  await typical("list_flow_runs", (index) => ({ limit: 21 + index }), "`list_flow_runs`, all flows, another page");
  await typical(
    "list_flow_runs",
    (index) => ({ flow: flows[index].id, status: "Failed" }),
    "`list_flow_runs`, one flow, cold",
  );
  await typical("get_flow_run", (index) => named(failed[index]));
  await once("`flow_health`, complete, cold", () => server.loaded("flow_health"));
  await typical("flow_health");
  await typical("list_environments");
  let plan: Json;
  await once("`plan_resubmission`, all failures", async () => ({ plan } = await server.loaded("plan_resubmission")));
  await typical("resubmission_status", () => ({ planId: plan.id }));
  await once("`start_resubmission`", () =>
    server.call("start_resubmission", { planId: plan.id, expectedCount: plan.count }),
  );
  await once("`stop_resubmission`", () => server.call("stop_resubmission", { planId: plan.id }));
  await typical("resubmit_flow_run", (index) => named(failed.at(-1 - index)!));
  await typical("cancel_flow_run", (index) => named(flows[index].addRun({ status: "Running", minutesAgo: 0 })));
  await typical("set_flow_state", (index) => ({ flow: flows[index].id, on: true }));
  await typical("order_office_supplies");
  await typical(
    "order_office_supplies",
    () => ({ search: "nothing" }),
    "`order_office_supplies`, a search with no match",
  );
  await typical("place_order", (index) => ({ ...pens, requestId: `new-${index}` }));
  await typical("list_orders");
  await typical("order_status", (index) => ({ orderNumber: `PO-${15_000 + index}` }));
  await typical("decide_order", (index) => ({ orderNumber: `PO-${15_000 + index}`, decision: "approve" }));
  await typical("cancel_order", (index) => ({ orderNumber: `PO-${15_000 + index}` }));
  figures["Peak memory, MiB"] = server.program.memory.peak;
  return figures;
}

await compare("`catalog import`", {
  "20,000 rows": (scope) => importing(scope, 20_000),
  "200,000 rows": (scope) => importing(scope, 200_000),
});
await compare("`place_order`", {
  SQLite: (scope) => placing(scope),
  PostgreSQL: async (scope) => placing(scope, (await newDatabase(scope)).url),
});
await compare("Milliseconds", {
  "Usual data": (scope) => everyTool(scope, 1),
  "Ten times": (scope) => everyTool(scope, 10),
});
