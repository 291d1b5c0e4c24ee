// Writes a year of invoice runs straight into the history's tables, as the server would store them.
import type { DatabaseSync } from "node:sqlite";
import { seededRandom, times } from "../support/data.ts";

export const firstInvoice = 3_000_000;
export const suppliers = "Fabrikam Northwind Tailspin Litware Adatum Wingtip Proseware Woodgrove Relecloud Lamna".split(
  " ",
);
const cities = ["Hamburg", "Leeds", "Lyon", "Graz", "Porto", "Turin", "Ghent"];
const people = ["ada", "max", "carla", "erika", "sam"];
const day = 86_400_000;
/** A run's number is its start, shifted by this many bits. */
const serialBits = 21;

/** A word's first 12 characters as a number in base 37. */
function term(word: string): bigint {
  const digits = times(12, (index) => (index < word.length ? parseInt(word[index], 36) + 1 : 0));
  return digits.reduce((number, digit) => number * 37n + BigInt(digit), 0n);
}

function fieldsOf(index: number, started: number, random: () => number): string[][] {
  const any = (choices: string[]) => choices[Math.floor(random() * choices.length)];
  return [
    ["InvoiceNumber", `INV-${firstInvoice + index}`],
    ["Supplier", any(suppliers)],
    ["Amount", (random() * 5000).toFixed(2)],
    ["ApproverEmail", `${any(people)}@contoso.example`],
    ["City", any(cities)],
    ["Currency", "EUR"],
    ["Created", new Date(started).toISOString().replace(/\.\d+/, "")],
  ];
}

/**
 * Spreads the runs over the stored flows, and over the year before yesterday. One in fifty has failed, with the cause
 * of a stored failure. Returns their starts, newest first.
 */
export function storeRuns(database: DatabaseSync, count: number): number[] {
  database.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN");
  const flows = database.prepare("SELECT number FROM history_flows").all();
  const failure = database.prepare("SELECT error_json, cause_id, cause_json FROM history_runs WHERE phase = 2").get()!;
  const addRun = database.prepare(`
    INSERT INTO history_runs (number, flow, run_id, status, phase, started_ns, ended_ns, failed_at, fields_state,
      is_forgotten, error_json, cause_id, cause_json)
    VALUES (?1 << ${serialBits}, ?2, ?3, iif(?4, 'Failed', 'Succeeded'), iif(?4, 2, 1), ?1 * 1000000, ?5 * 1000000,
      iif(?4, ?5, NULL), 1, ?4 AND ?1 < ${Date.now() - 28 * day}, iif(?4, ?6, NULL), iif(?4, ?7, NULL), iif(?4, ?8, NULL))`);
  const addFields = database.prepare(`INSERT INTO history_fields VALUES (? << ${serialBits}, ?, ?)`);
  const [random, startsByWord] = [seededRandom(1), new Map<string, number[]>()];
  const first = Date.now() - 366 * day;
  const starts = times(count, (index) => first + Math.floor((index * 364.9 * day) / count));

  starts.forEach((started, index) => {
    const id = `08584${9e12 - started}${String(index).padStart(11, "0")}CU14`;
    const [hasFailed, ended] = [random() < 0.02 ? 1 : 0, started + Math.floor(1000 + random() * 9000)];
    const flow = flows[index % flows.length].number;
    addRun.run(BigInt(started), flow, id, hasFailed, BigInt(ended), ...Object.values(failure));
    const fields = fieldsOf(index, started, random);
    const words = [...new Set(fields.flatMap(([, value]) => value.toLowerCase().split(/[^a-z0-9]+/)))].sort();
    addFields.run(BigInt(started), JSON.stringify(fields), ` ${words.join(" ")} `);
    for (const word of words) (startsByWord.get(word) ?? startsByWord.set(word, []).get(word)!).push(started);
  });

  const addTerms = database.prepare(`INSERT INTO history_terms SELECT ?, value << ${serialBits} FROM json_each(?)`);
  for (const word of [...startsByWord.keys()].sort()) addTerms.run(term(word), JSON.stringify(startsByWord.get(word)));
  database.exec(`
    UPDATE history_flows SET (runs, searched) =
      (SELECT count(*), sum(fields_state = 1) FROM history_runs WHERE flow = history_flows.number),
      marks_json = json_set(marks_json, '$.lost_before', ${first});
    COMMIT`);
  return starts.reverse();
}
