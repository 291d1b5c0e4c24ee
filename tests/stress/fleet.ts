import { times } from "../support/data.ts";
import type { Program } from "../support/process.ts";
import type { Scope } from "../support/scope.ts";
import { startServer, type Server, type ServerOptions } from "../support/server.ts";
import { eventually } from "../support/wait.ts";

/** One process of a server, from its start to its end. */
export interface Life {
  program: Program;
  wasKilled: boolean;
  /** Resident MiB, once a second. */
  memory: number[];
}

/** The servers of a soak, with the record of every process that they have been. */
export class Fleet {
  readonly servers: Server[];
  readonly lives: Life[] = [];
  /** What each start that failed has printed. */
  readonly failedStarts: string[] = [];

  private constructor(scope: Scope, servers: Server[]) {
    this.servers = servers;
    for (const server of servers) this.#follow(server);
    const sampling = setInterval(() => this.#sampleMemory(), 1000);
    scope.after(() => clearInterval(sampling));
  }

  static async start(scope: Scope, count: number, options: ServerOptions): Promise<Fleet> {
    return new Fleet(scope, await Promise.all(times(count, () => startServer(scope, options))));
  }

  async kill(server: Server): Promise<void> {
    const life = this.lives.find(({ program }) => program === server.program)!;
    life.wasKilled = isAlive(life.program);
    await server.kill();
  }

  /** Tries until it is up, as a supervisor does: a server does not start while its database is down. */
  async revive(server: Server): Promise<void> {
    await eventually(() =>
      server.start().catch(async (error) => {
        await server.kill();
        this.failedStarts.push(server.program.output);
        throw error;
      }),
    );
    this.#follow(server);
  }

  #follow({ program }: Server): void {
    this.lives.push({ program, wasKilled: false, memory: [] });
  }

  #sampleMemory(): void {
    for (const { program, wasKilled, memory } of this.lives) {
      if (!wasKilled && isAlive(program)) memory.push(program.memory.now);
    }
  }
}

export function isAlive({ child }: Program): boolean {
  return child.exitCode === null && child.signalCode === null;
}
