import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { after, test } from "node:test";
import { unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import writeExcel from "write-excel-file/node";
import { bigCatalog, writeFile } from "../support/files.ts";
import { isWindows, runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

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
  "guarded cells, also in the header and around a separator":
    '="sku",="name",="price"\n="00042",="Ordner, grün, 3""",="2,85"\n="T-9",="Tisch Größe L",="1.299,00"\n',
  "guards in quotation marks": english
    .replace("00042", '"=""00042"""')
    .replace('"Ordner, grün, 3"""', '"=""Ordner, grün, 3"""""""'),
  "guards with doubled marks or a function": english.replace("00042", '=""00042""').replace("T-9", '=T("T-9")'),
  "an apostrophe as the guard": english.replace("00042", "'00042"),
  "prices in scientific notation": english.replace("2.85", "2.850E+00").replace("1299.00", "1.299e+03"),
  "German prices and price units in scientific notation":
    'Art.-Nr.;Bezeichnung;Preis;PE\n00042;Ordner, grün, 3";2,85E+02;1,00E+02\nT-9;Tisch Größe L;1,299E+03;1\n',
  "prices in cents": 'sku,name,priceCents\n00042,"Ordner, grün, 3""",285\nT-9,Tisch Größe L,129900\n',
  "a currency and a price unit in each row":
    'Art.-Nr.;Bezeichnung;Preis;Währung;PE\n00042;Ordner, grün, 3";285,00;EUR;100\nT-9;Tisch Größe L;1299;€;1\n;;;EUR;1\n',
  "xlsx with a title and a padded number": await workbook([
    ["Preisliste"],
    [],
    [null, "Preis", "Artikelnummer", "Name"],
    [
      null,
      { value: 2.85, type: Number, format: '_-* #,##0.00\\ [$€-407]_-;\\-* #,##0.00\\ [$€-407]_-;_-* "-"??_-;_-@_-' },
      { value: 42, type: Number, format: "00000" },
      articles[0].name,
    ],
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
  ["sku,name,Preis in CHF\nA,Pen,1", /line 1: the heading "Preis in CHF" says CHF.*--currency/],
  ["All prices in GBP\nsku,name,price\nA,Pen,1", /line 2: the title .* says GBP/],
  ["sku,name,price,Whg.\nA,Pen,1,EUR\nB,Pad,2,SEK", /line 3: the currency is "SEK"/],
  ["sku,name,price,Preiseinheit\nA,Pen,4.15,100", /line 2: .*is for 100, so that one has fractions of a cent/],
  ["sku,name,price,Price unit\nA,Pen,4,M", /line 2: the price unit "M" is not a number.*--column priceUnit=/],
  ["sku,name,Preis (Cent)\nA,Pen,64.5", /line 2: the price "64.5" has fractions of a cent/],
  [
    "Stock #,Text,Cost\nA,Pen,1",
    /no header row was found; line 1 has "Stock #", "Text", "Cost".*--column FIELD=HEADING/,
  ],
  [
    await workbook([
      ["sku", "name", "price"],
      ["A", "Pen", { value: 1.2, type: Number, format: "[$$-409]#,##0.00" }],
    ]),
    /line 2: the price "\$1.20" is not an amount in EUR/,
  ],
  [
    await workbook([
      ["sku", "name", "price"],
      ["A", "Pen", { value: 120, type: Number, format: '0 "ct"' }],
    ]),
    /line 2: the price "120 ct" is in cents/,
  ],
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

test("--column says which column is which, and can leave one out", async (t) => {
  const file = 'Item,Text,"Cost, net (USD)",Price,PE\nA-1,Pens,4.15,9,100\n';
  const columns = (...choices) => ({ args: choices.flatMap((choice) => ["--column", choice]) });
  const { args } = columns("sku=item", "name=Text", "price=Cost, net (USD)", "priceUnit=");
  assert.match((await importing(t, file, { args })).stderr, /says USD/);
  const { catalog, output } = await importing(t, file, { args: [...args, "--currency", "USD"] });
  assert.deepEqual(catalog, [{ sku: "A-1", name: "Pens", priceCents: 415 }], output);
  for (const [choices, cause] of [
    [["cost=Price"], /must be FIELD=HEADING with one of the fields SKU, name, price/],
    [["sku=Item", "name=Text", "currency=Ccy"], /the header has no "Ccy" column among "Item"/],
    [["price=Price", "price=Text"], /names price twice/],
    [["price="], /needs a heading/],
  ])
    assert.match((await importing(t, file, columns(...choices))).stderr, cause);
  assert.match((await runCli(t, ["catalog", "import", "--help"])).stdout, /--column <FIELD=HEADING>\s+Says which/);
});

test("an id in a workbook is what its cell shows", async (t) => {
  const ids = [
    [4711.1, "0.00", "4711.10"],
    [1234, "00-000", "01-234"],
    [1234, "00\\-00", "12-34"],
    [7, '"A-"000', "A-007"],
    [123456, '000"."000', "123.456"],
    [55.5, "@", "55.5"],
    [4006381333931, undefined, "4006381333931"],
  ];
  const lines = ids.map(([value, format]) => [{ value, type: Number, format }, "Pen", 1]);
  const { catalog, output } = await importing(t, await workbook([["sku", "name", "price"], ...lines]));
  assert.deepEqual(
    catalog.map(({ sku }) => sku),
    ids.map(([, , shown]) => shown),
    output,
  );
});

test("a catalogue is sold in the currency of its import, and limits in another let no order pass", async (t) => {
  const server = await startServer(t, { args: ["--currency", "EUR"] });
  const [{ dataDir }, usd] = [server, ["--currency", "USD"]];
  const limits = (amount, args) =>
    importing(t, `id,name,approvers,limit\n1,IT,a@x.test,${amount}\n`, { dataDir, args, list: "cost-centers" });
  const order = async (qty) =>
    (await server.call("place_order", { items: [{ sku: "A", qty }], costCenter: "1" })).order;
  await limits("50 €");
  assert.match((await importing(t, rows("A,Pen,1"), { dataDir, args: usd })).stdout, /limits are in EUR/);
  assert.partialDeepStrictEqual(await order(1), { currency: "USD", status: "PendingApproval" });
  assert.match((await limits("50", ["--currency", "EUR"])).stderr, /the catalogue is in USD/);

  await limits("50");
  assert.match((await importing(t, rows("A,Pen,2"), { dataDir })).stdout, /Amounts are in USD/);
  assert.partialDeepStrictEqual(await order(2), { currency: "USD", totalCents: 400, status: "Approved" });
  assert.equal((await server.call("order_office_supplies")).currency, "USD");
  assert.match((await server.cli("catalog", "list")).stdout, /2.00 USD/);
  await server.restart();
  await until(() => /WARN.*imported in USD/.test(server.program.stderr));
});

test("cells that are merged down a workbook hold for each of their rows", async (t) => {
  const options = { dataDir: tempDir(t), list: "cost-centers" };
  const down = (value, rowSpan) => ({ value, rowSpan });
  const merged = await workbook([
    [{ value: "Kostenstellen", columnSpan: 4 }, null, null, null],
    ["id", "name", "approvers", "limit"].map((heading) => down(heading, 2)),
    [null, null, null, null],
    ["1", "Sales", down("Berg, Ann <Ann@x.test>; Bo Lind <bo@x.test>", 4), down(250, 3)],
    [down("2", 2), down("Export", 2), null, null],
    [null, null, null, null],
    ["3", "Lab", null, null],
    ["4", "Kitchen", null, null],
  ]);
  assert.equal((await importing(t, merged, options)).code, 0);
  const both = "ann@x.test bo@x.test";
  const plain = `id,name,approvers,limit\n1,Sales,${both},250\n2,Export,${both},250\n3,Lab,${both},\n4,Kitchen,,\n`;
  assert.match((await importing(t, plain, options)).stdout, /0 added, 0 changed, 0 removed, 4 unchanged/);
});

test("cost centres whose orders nobody could decide are refused", async (t) => {
  const file = "id,name,approvers,limit\n1,IT,,0\n2,HR,Ann Berg <>,\n3,Lab,a@x.test,5\n";
  const { code, stderr } = await importing(t, file, { list: "cost-centers" });
  assert.match(stderr, /line 2: it has a limit but no approvers.*\nline 3: nobody can sign in as "Ann Berg <>".*\n$/);
  assert.equal(code, 1);
});

test("a file above 50 MiB is refused", async (t) => {
  const file = writeFile(t, "huge.csv", english);
  truncateSync(file, 2 ** 33);
  assert.match((await runCli(t, ["catalog", "import", file])).stderr, /at most 50 MiB/);
});

test("a row that is too wide is refused by the limit on columns, in any format and with little memory", async (t) => {
  const line = (separator) => Buffer.alloc(50 * 2 ** 20 - 100, separator);
  const wide = unzipSync(await workbook([["sku"]]));
  const cells = "<c><v>1</v></c>".repeat(20_000);
  wide["xl/worksheets/sheet1.xml"] = Buffer.from(
    `<worksheet><sheetData><row r="1">${cells}</row></sheetData></worksheet>`,
  );
  const capped = ["/bin/sh", "-c", 'ulimit -d 500000; exec "$@"', "sh"];
  for (const [list, content] of [
    ["catalog", line(",")],
    ["cost-centers", line(";")],
    ["catalog", line('"\n",,,,,,')],
    ["catalog", Buffer.concat([Buffer.from("sku\tname\tprice\n"), line("\t")])],
    ["catalog", `sku,name,price${",".repeat(20_000)}\nA,Pen,1\n`],
    ["catalog", zipSync(wide)],
  ]) {
    const through = isWindows ? [] : capped;
    const { code, stderr } = await runCli(t, [list, "import", writeFile(t, "wide", content)], { through });
    assert.match(stderr, /line [12]: a row may have at most 16,384 columns/);
    assert.equal(code, 1);
  }
  const padded = english.replaceAll("\n", `${",".repeat(16_381)}\n`);
  assert.deepEqual((await importing(t, padded)).catalog, articles);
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
