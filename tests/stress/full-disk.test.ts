import assert from "node:assert/strict";
import { test } from "node:test";
import { send } from "../support/http.ts";
import { sleep, until } from "../support/wait.ts";
import { canMountDisk, mountDisk } from "./faults/disk.ts";
import { querySqlite } from "./queries.ts";
import { soak } from "./soak.ts";

const skip = !canMountDisk() && "this system allows no mount in a user namespace (unshare --user --mount)";

/** Notes in `spells` what /healthz has answered each time that the disk was full. */
function fillDisk({ period, tally, ...stage }, { servers: [server] }, disk, spells) {
  const dice = stage.dice.fork();
  const readiness = async () => (await send(`${server.origin}/healthz`)).status;
  return period.repeat(
    () => dice.between(12_000, 25_000),
    async () => {
      disk.fill();
      try {
        // SQLite goes on for as long as its files have room inside. The probe's own writes use that up too.
        await until(async () => (await readiness()) === 503 || !period.isOn, 120_000);
        const statuses = [];
        for (let looks = dice.between(6, 24); looks > 0 && period.isOn; looks--) {
          statuses.push(await readiness());
          await sleep(500);
        }
        if (statuses.length) tally.add("times that the disk was full");
        spells.push(statuses);
      } finally {
        disk.free();
      }
      await until(async () => (await readiness()) === 200);
    },
  );
}

test("one server on SQLite loses and doubles nothing while its disk fills and is freed", { skip }, async (t) => {
  const disk = await mountDisk(t, 128);
  const file = `${disk.path}/flowdesk.db`;
  const query = querySqlite(file, disk.through);
  const spells = [];
  await soak(t, {
    name: "full-disk",
    replicas: 1,
    database: `sqlite://${file}`,
    query,
    through: disk.through,
    faults: (stage, fleet) => [fillDisk(stage, fleet, disk, spells)],
    mustHappen: ["times that the disk was full"],
  });

  await t.test("/healthz went on failing until there was room", () => {
    assert.deepEqual(
      spells.filter((statuses) => statuses.some((status) => status !== 503)),
      [],
    );
  });
  await t.test("the database is sound", async () => {
    assert.deepEqual(await query("PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
    assert.deepEqual(await query("PRAGMA foreign_key_check"), []);
  });
});
