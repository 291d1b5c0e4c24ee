import { launch, runCli, type Env, type Launch, type Program } from "./process.ts";
import { tempDir, type Scope } from "./scope.ts";
import { User, type Connecting } from "./user.ts";

/** A fake that knows the flags and variables which point the server at it. */
export interface Settings {
  args: string[];
  env?: Env;
}

export interface ServerOptions extends Launch {
  args?: string[];
  /** Such as the fake cloud, issuer, webhook receiver or database. */
  using?: Settings[];
  /** The bearer token of the server's own client. With sign-in on and no token, that client stays unconnected. */
  token?: string;
  /** Lets the background reader read the demo, as it does by default. */
  readsDemo?: boolean;
}

/** The real binary. Calling tools on it acts as its first user; `as` adds others. */
export class Server extends User {
  url = "";
  program!: Program;
  readonly dataDir: string;
  readonly #scope: Scope;
  readonly #options: ServerOptions;

  constructor(scope: Scope, options: ServerOptions) {
    super();
    this.#scope = scope;
    this.#options = options;
    this.dataDir = options.dataDir ?? tempDir(scope);
  }

  get origin(): string {
    return new URL(this.url).origin;
  }

  /** Starts the process; after `kill`, on the same port and with the same data. */
  async start(): Promise<this> {
    const { using = [], token, through } = this.#options;
    const args = [...using.flatMap((fake) => fake.args), ...(this.#options.args ?? [])];
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    // Reading the demo's months of runs takes a debug build ten seconds, which most tests have no use for.
    const idleReader = args.includes("--source") || this.#options.readsDemo ? {} : { FLOWDESK_WATCH_INTERVAL: "0" };
    const env = Object.assign(idleReader, ...using.map((fake) => fake.env), this.#options.env);
    this.program = await launch(this.#scope, ["--listen", address, ...args], { dataDir: this.dataDir, env, through });
    this.url = await this.program.printed(/http:\/\/127\.0\.0\.1:\d+\/mcp/);
    return token || !args.includes("--oidc-issuer") ? this.connect(this.#scope, this.url, { token }) : this;
  }

  /** kill -9. */
  async kill(): Promise<void> {
    await this.program.signal("SIGKILL");
  }

  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  as(connecting: Connecting = {}): Promise<User> {
    return new User().connect(this.#scope, this.url, connecting);
  }

  /** Runs a subcommand on this server's data. */
  cli(...args: string[]) {
    const env = { FLOWDESK_DATABASE: this.#options.env?.FLOWDESK_DATABASE };
    return runCli(this.#scope, args, { dataDir: this.dataDir, env });
  }
}

export function startServer(scope: Scope, options: ServerOptions = {}): Promise<Server> {
  return new Server(scope, options).start();
}
