import { closeSync, openSync, writeSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

/** Overwrites the root page of a table or an index in a SQLite file that no server has open. */
export function damage(file: string, name: string): void {
  const database = new DatabaseSync(file);
  const page = database.prepare("SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?");
  const [number, size] = Object.values(page.get(name)!).map(Number);
  database.close();
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(size, "x"), 0, size, (number - 1) * size);
  closeSync(descriptor);
}
