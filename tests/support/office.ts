import assert from "node:assert/strict";
import { writeFile } from "./files.ts";
import { runCli } from "./process.ts";
import { tempDir, type Scope } from "./scope.ts";
import { startServer, type Server, type ServerOptions } from "./server.ts";

export const catalog = "sku,name,price\nPEN,Ballpoint pen,1.25\nPAD,Writing pad,3.40\nDESK,Standing desk,640.00\n";

/** Grace decides for Sales and Alan for the lab, from 100.00 up. */
export const costCenters = `id,name,approvers,autoApproveBelow
SALES,Sales,Grace@Contoso.example,100.00
LAB,Laboratory,alan@contoso.example,100.00
`;

/** Sales may spend 12.00 a month, so that its third order of pens waits. */
export const budgets = `id,name,approvers,autoApproveBelow,budget,budgetPeriod
SALES,Sales,grace@contoso.example,100.00,12.00,month
LAB,Laboratory,alan@contoso.example,100.00,,
`;

export const pens = { items: [{ sku: "PEN", qty: 4 }], costCenter: "SALES" };
export const desk = { items: [{ sku: "DESK", qty: 1 }], costCenter: "SALES" };

export interface Office extends ServerOptions {
  catalog?: string;
  costCenters?: string;
  /** Default: the SQLite file in the data folder. */
  database?: string;
}

/** A server for an office that has imported its own catalogue and cost centres. */
export async function startOffice(scope: Scope, office: Office = {}): Promise<Server> {
  const { dataDir = tempDir(scope), database = `sqlite://${dataDir}/office.db` } = office;
  const env = { ...office.env, FLOWDESK_DATABASE: database };
  const lists = { catalog: office.catalog ?? catalog, "cost-centers": office.costCenters ?? costCenters };
  for (const [list, content] of Object.entries(lists)) {
    const file = writeFile(scope, "list.csv", content);
    const { code, output } = await runCli(scope, [list, "import", file], {
      dataDir,
      env: { FLOWDESK_DATABASE: database },
    });
    assert.equal(code, 0, output);
  }
  return startServer(scope, { ...office, dataDir, env });
}

/** Replaces a list under the running server, and gives the import's report. */
export async function importList(scope: Scope, server: Server, list: string, content: string, ...args: string[]) {
  const { code, output } = await server.cli(list, "import", writeFile(scope, "list.csv", content), ...args);
  assert.equal(code, 0, output);
  return output;
}
