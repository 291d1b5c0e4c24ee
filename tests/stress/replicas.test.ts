import { test } from "node:test";
import { startStoppablePostgres } from "../fakes/postgres.ts";
import { sleep } from "../support/wait.ts";
import { duringResubmission } from "./faults/moments.ts";
import { queryPostgres } from "./queries.ts";
import { soak } from "./soak.ts";

/** The first kill hits the replica that then lives to the end, so that one process is old enough to show a leak. */
function killReplicas(stage, fleet) {
  const dice = stage.dice.fork();
  const elder = dice.between(0, 1);
  return stage.period.repeat(
    () => dice.between(6000, 16_000),
    async (round) => {
      const victim = round === 0 || (stage.period.progress < 0.3 && dice.chance(0.5)) ? elder : 1 - elder;
      const kill = () => fleet.kill(fleet.servers[victim]);
      await (round % 3 === 2 ? kill() : duringResubmission(stage, "kills", kill));
      stage.tally.add(`kills of replica ${victim}`);
      await sleep(dice.between(0, 4000));
      await fleet.revive(fleet.servers[victim]);
    },
  );
}

function restartDatabase(stage, postgres) {
  const dice = stage.dice.fork();
  return stage.period.repeat(
    () => dice.between(15_000, 35_000),
    async (round) => {
      const mode = round % 2 ? "fast" : "immediate";
      await duringResubmission(stage, "database restarts", () => postgres.stop(mode));
      stage.tally.add(`database restarts, ${mode}`);
      // Some are over within a call's patience, and some outlast every lease.
      await sleep(dice.between(0, 10_000));
      await postgres.start();
    },
  );
}

test("two replicas on PostgreSQL lose and double nothing under kills, 429s, dropped answers and restarts", async (t) => {
  const postgres = await startStoppablePostgres(t);
  await soak(t, {
    name: "replicas",
    replicas: 2,
    database: postgres.url,
    query: queryPostgres(postgres.url),
    faults: (stage, fleet) => [killReplicas(stage, fleet), restartDatabase(stage, postgres)],
    mustHappen: [
      "kills of replica 0",
      "kills of replica 1",
      "kills during a resubmission",
      "database restarts, fast",
      "database restarts, immediate",
    ],
  });
});
