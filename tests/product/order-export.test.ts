import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import readWorkbook from "read-excel-file/node";
import { pens, startOffice } from "../support/office.ts";
import { runCli } from "../support/process.ts";

test("the export opens in Excel with users' text as text", async (t) => {
  const server = await startOffice(t, { catalog: 'sku,name,price\n007,"=HYPERLINK(""x""), Größe 2",1249.50\n' });
  const { order } = await server.call("place_order", { items: [{ sku: "007", qty: 2 }], costCenter: "LAB" });
  await server.call("decide_order", { orderNumber: order.number, decision: "approve", comment: "@SUM(1)\nfine" });
  for (const [args, delimiter, total] of [
    [[], ",", "2499.00"],
    [["--separator", "semicolon"], ";", "2499,00"],
  ]) {
    const { stdout } = await server.cli("orders", "export", ...args);
    assert.match(stdout, /^\uFEFFnumber.*\r\n/);
    const row = { sku: "'007", name: `'=HYPERLINK("x"), Größe 2`, orderTotal: total, comment: "'@SUM(1)\nfine" };
    assert.partialDeepStrictEqual(parse(stdout, { bom: true, columns: true, delimiter }), [row]);
  }
});

const ids = ["4711.10", "3-12", "007"];
const texts = { name: "Tape,-20%;+1 free", note: "=1+1\n- urgent", deliverTo: "2.14" };

async function cancelledOrder(t) {
  const server = await startOffice(t, {
    catalog: `sku,name,price\n${ids.map((id) => `${id},"${texts.name}",1.10\n`).join("")}`,
  });
  const [items, { note, deliverTo }] = [ids.map((sku) => ({ sku, qty: 3 })), texts];
  const { order } = await server.call("place_order", { items, costCenter: "LAB", note, deliverTo });
  await server.call("cancel_order", { orderNumber: order.number });
  return { server, order };
}

test("in CSV an id stays an id, no formula follows a separator, and who cancelled is named", async (t) => {
  const { server } = await cancelledOrder(t);
  const row = (id) => ({
    sku: `'${id}`,
    name: "Tape,'-20%;'+1 free",
    note: "'=1+1\n'- urgent",
    deliverTo: "'2.14",
    cancelledBy: "local user",
  });
  const { stdout } = await server.cli("orders", "export");
  assert.partialDeepStrictEqual(parse(stdout, { bom: true, columns: true }), ids.map(row));
  await server.cli("orders", "export", "--out", "orders.csv");
  assert.equal(readFileSync(`${server.dataDir}/orders.csv`, "utf8"), stdout);
});

test("in a workbook text is text, with no mark, and amounts and times have their types", async (t) => {
  const { server, order } = await cancelledOrder(t);
  assert.equal((await server.cli("orders", "export", "--out", "Orders.XLSX", "--time-zone", "UTC")).code, 0);
  const [
    {
      data: [header, ...cells],
    },
  ] = await readWorkbook(readFileSync(`${server.dataDir}/Orders.XLSX`));
  const rows = cells.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
  const row = (sku) => ({ sku, ...texts, qty: 3, lineTotal: 3.3, orderTotal: 9.9, cancelledBy: "local user" });
  assert.partialDeepStrictEqual(rows, ids.map(row));
  assert.ok(Math.abs(rows[0].placedAt - Date.parse(order.placedAt)) < 2000);
});

test("an order of 1 October, 00:30 in Berlin is in October, as on the screen", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", pens);
  await server.call("update_order", { orderNumber: "PO-10001", status: "Delivered" });
  const file = `${server.dataDir}/office.db`;
  const database = new DatabaseSync(file, { timeout: 5000 });
  database.exec(`UPDATE orders SET placed_at = ${Date.parse("2025-09-30T22:30Z")}`);
  database.close();
  const quarter = { since: "2025-10-01", until: "2026-01-01", timeZone: "Europe/Berlin" };
  assert.equal((await server.call("list_orders", quarter)).totals.orders, 1);

  const inBerlin = await runCli(t, ["orders", "export", "--database", `sqlite://${file}`], {
    env: { TZ: "Europe/Berlin" },
  });
  const [row] = parse(inBerlin.stdout, { bom: true, columns: true });
  assert.partialDeepStrictEqual(row, { placedAt: "2025-10-01T00:30:00+02:00", status: "Delivered", orderedAt: "" });
  assert.ok(Date.parse(row.deliveredAt) > Date.parse(row.placedAt));
  assert.match((await server.cli("orders", "export", "--time-zone", "UTC")).stdout, /2025-09-30T22:30:00Z/);
  await server.cli("orders", "export", "--time-zone", "Europe/Berlin", "--out", "orders.xlsx");
  const [{ data }] = await readWorkbook(readFileSync(`${server.dataDir}/orders.xlsx`));
  assert.ok(Math.abs(data[1][2] - Date.parse("2025-10-01T00:30Z")) < 2000, String(data[1][2]));
});
