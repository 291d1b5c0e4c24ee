import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { after, test } from "node:test";
import { unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import writeExcel from "write-excel-file/node";
import { bigCatalog, writeFile } from "../support/files.ts";
import { runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

const articles = [
  { sku: "00042", name: 'Ordner, grün, 3"', priceCents: 285 },
  { sku: "T-9", name: "Tisch Größe L", priceCents: 129_900 },
];
const english = 'sku,name,price\n00042,"Ordner, grün, 3""",2.85\nT-9,Tisch Größe L,1299.00\n';
const german =
  'Preisliste;;\n;;\nArtikel-Nr.;Bezeichnung;Preis (€)\n00042;Ordner, grün, 3";2,85 €\n\nT-9;Tisch Größe L;1.299,00 €\n;;\n';
// Packed anew, since the writer sets a flag in only one of the two places that the zip format has for it.
const workbook = async (rows) => zipSync(unzipSync(await writeExcel(rows).toBuffer()));

async function importing(t, content, { dataDir = tempDir(t), args = [], list = "catalog" } = {}) {
  const outcome = await runCli(t, [list, "import", writeFile(t, "list", content), ...args], { dataDir });
  return { ...outcome, catalog: JSON.parse((await runCli(t, ["catalog", "list", "--json"], { dataDir })).stdout) };
}

// Before the first test, or the file's clean-up could begin while this is awaited.
const dataDir = tempDir({ after });
await importing({ after }, english, { dataDir });

for (const [name, content] of Object.entries({
  "plain UTF-8": english,
  "UTF-8 with a mark and CRLF": "\uFEFF" + english.replaceAll("\n", "\r\n"),
  "old Mac line ends": english.replaceAll("\n", "\r"),
  "Excel's sep= line": `sep=,\n${english}`,
  "German Excel in Windows-1252": iconv.encode(german.replaceAll("\n", "\r\n"), "windows-1252"),
  "English Excel in Windows-1252": iconv.encode(english, "windows-1252"),
  "Unicode text with other columns first": iconv.encode(
    ' PRICE \tSupplier\tSKU\tName\n€2.85\tx\t="00042"\tOrdner, grün, 3"\n1,299.00\t\tT-9\t Tisch  Größe L',
    "utf-16",
  ),
  "xlsx with a title and a padded number": await workbook([
    ["Preisliste"],
    [],
    [null, "Preis", "Artikelnummer", "Name"],
    [null, 2.85, { value: 42, type: Number, format: "00000" }, articles[0].name],
    [null, "1.299,00 €", "T-9", articles[1].name, "a note"],
  ]),
})) {
  test(`${name} gives the same catalogue`, async (t) => {
    const { catalog, output } = await importing(t, content);
    assert.deepEqual(catalog, articles, output);
  });
}

const rows = (...lines) => ["sku,name,price", ...lines].join("\r\n");

for (const [content, cause] of [
  [rows("A,Pen,1", "", "", "A,Pad,2"), /line 5: duplicate SKU "A", repeated from line 2/],
  [rows("A,Desk,1.249"), /line 2: the price "1.249" is ambiguous/],
  [rows("A,Pen,1,20"), /line 2: it has more cells than the header/],
  ["sku,name,price,note\nA,Pen,1,20,\n", /line 2: it has more cells/],
  [rows('A,"Pen,1', "B,Pad,2"), /line 2: a quotation mark is not closed/],
  [rows('A,"Two\nlines",1', "B,,2", "C,Ink,"), /line 4: the name is missing.\nline 5: the price is missing/],
  [rows("A,Pen,$1.20"), /line 2: .*not an amount in EUR/],
  [rows("4.00638E+12,Pen,1"), /line 2: .*lost digits in Excel/],
  [rows(), /no rows/],
  ["sku,name,weight\nA,Pen,1", /line 1: the header has no price column/],
  ["sku,name,Preis netto,Preis brutto\nA,Pen,1,2", /both "Preis netto" and "Preis brutto"/],
  ["", /empty/],
  ["PK\x03\x04 cut short", /damaged/],
  [
    await workbook([
      ["sku", "name", "price"],
      ["A", "Pen", { value: new Date(), type: Date, format: "dd.mm.yyyy" }],
    ]),
    /line 2: the price is a date/,
  ],
  [bigCatalog(200_001), /at most 200,000 rows/],
]) {
  test(`refused, with nothing changed: ${cause.source}`, async (t) => {
    const { code, stderr, catalog } = await importing(t, content, { dataDir });
    assert.match(stderr, cause);
    assert.deepEqual([code, catalog], [1, articles]);
  });
}

test("a file above 50 MiB is refused", async (t) => {
  const file = writeFile(t, "huge.csv", english);
  truncateSync(file, 2 ** 33);
  assert.match((await runCli(t, ["catalog", "import", file])).stderr, /at most 50 MiB/);
});

test("a dry run reports what would change and changes nothing", async (t) => {
  const { stdout, catalog } = await importing(t, rows("T-9,Tisch Größe L,1", "NEW,Lamp,2"), {
    dataDir,
    args: ["--dry-run"],
  });
  assert.match(stdout, /1 added, 1 changed, 1 removed.*\nAdded: NEW\nChanged: T-9\nRemoved: 00042/);
  assert.deepEqual(catalog, articles);
});

test("a big file shows progress", async (t) => {
  assert.match((await importing(t, bigCatalog(20_000))).stderr, /10000 of 20000 rows/);
});

test("German cost centres bring their limits, and a file without approvers is refused", async (t) => {
  const server = await startServer(t);
  const options = { dataDir: server.dataDir, list: "cost-centers" };
  await importing(
    t,
    'Kostenstelle;Bezeichnung;Genehmiger;Freigabegrenze\n0100;Einkauf;"a@x.test; b@x.test";10,00 €\n0200;Lager;a@x.test;\n',
    options,
  );
  const status = async (costCenter, qty) =>
    (await server.call("place_order", { items: [{ sku: "PAP-A4", qty }], costCenter })).order.status;
  assert.deepEqual(
    [await status("0100", 1), await status("0100", 2), await status("0200", 1)],
    ["Approved", "PendingApproval", "PendingApproval"],
  );
  assert.match((await importing(t, "id,name,aprovers\n1,Sales,a@x.test\n", options)).stderr, /no approvers column/);
});

test("an import names the columns that it ignored, and the cost centres that may be slips", async (t) => {
  const file = "id,name,approvers,Auto approve under\n100,IT,Anna Schmidt,5\n200,HR,,5\n300,Lab,a@x.test,5\n";
  const { stdout } = await importing(t, file, { list: "cost-centers" });
  assert.match(stdout, /^Ignored columns: "Auto approve under"$/m);
  assert.match(stdout, /every order passes: 200$/m);
  assert.match(stdout, /nor an object id: anna, schmidt$/m);
});
