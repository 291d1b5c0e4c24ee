// The licences of the crates that are compiled into the server and its widget.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./project.ts";

export const NOTICES = "THIRD-PARTY-NOTICES.txt";

interface Crate {
  name: string;
  version: string;
  license: string;
  repository: string | null;
  source: string | null;
  manifest_path: string;
}

const cargo = (...args: string[]): string =>
  execFileSync("cargo", [...args, "--locked"], { cwd: root, encoding: "utf8", maxBuffer: 2 ** 28 });

/** Each crate with its licence and source, and then each distinct text with the crates that have it. */
export function notices(): string {
  const shipped = ["--package=flowdesk", "--package=flowdesk-widget", "--edges=normal,no-proc-macro", "--target=all"];
  const used = new Set(cargo("tree", ...shipped, "--prefix=none").match(/^\S+ v\S+/gm));
  const all: Crate[] = JSON.parse(cargo("metadata", "--format-version=1")).packages;
  const crates = all.filter(({ name, version, source }) => source && used.has(`${name} v${version}`));

  const texts = new Map<string, string[]>();
  for (const { name, version, manifest_path } of crates) {
    const folder = dirname(manifest_path);
    const files = globSync("{LICEN,licen,COPYING,COPYRIGHT,NOTICE}*", { cwd: folder }).map((file) =>
      join(folder, file),
    );
    for (const file of files.filter((file) => statSync(file).isFile())) {
      const text = readFileSync(file, "utf8").trim();
      texts.set(text, [...(texts.get(text) ?? []), `${name} ${version}`]);
    }
  }
  const list = crates.map((it) => `${it.name} ${it.version}: ${it.license} ${it.repository ?? ""}`.trim());
  const sections = [...texts].map(([text, names]) => `${names.join(", ")}\n\n${text}`);
  return [`Flowdesk contains these crates.\n\n${list.join("\n")}`, ...sections].join(`\n\n${"=".repeat(80)}\n`) + "\n";
}
