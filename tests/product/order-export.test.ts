import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import readWorkbook from "read-excel-file/node";
import { startOffice } from "../support/office.ts";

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
  assert.equal((await server.cli("orders", "export", "--out", "Orders.XLSX")).code, 0);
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
