import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { times } from "./data.ts";
import { tempDir, type Scope } from "./scope.ts";

/** Writes a temporary file and returns its path. */
export function writeFile(scope: Scope, name: string, content: string | Uint8Array): string {
  const path = join(tempDir(scope), name);
  writeFileSync(path, content);
  return path;
}

export function bigCatalog(rows: number): string {
  const row = (index: number) =>
    `${String(index).padStart(7, "0")},Artikel ${index} für das Büro,${1 + (index % 90)}.50\n`;
  return `sku,name,price\n${times(rows, row).join("")}`;
}
