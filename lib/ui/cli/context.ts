import { Client } from "../../client/client.ts";
import { inheritedIdentity, type SessionIdentity } from "../../client/identity.ts";
import { watchSilence } from "../../client/watch_silence.ts";
import { Home, requireSessionsOwn } from "../../platform/home.ts";
import { printAnswer, writeAll } from "../../platform/stdio.ts";
import { printableJson } from "../../protocol/text.ts";
import type { Parsed } from "./parse.ts";
import type { Programs } from "./programs.ts";

/** What a command is given: what was typed, the way to the daemon, and the way to the user. */
export class Context<Flags = Record<string, unknown>> {
  readonly flags: Flags;
  /** The positionals. Those that the command requires are there. */
  readonly args: [string, string, ...string[]];
  readonly commandLine: string[];
  readonly json: boolean;
  #home: Home | undefined;
  #client: Client | undefined;

  constructor({ flags, args, commandLine }: Parsed, readonly programs: Programs) {
    this.flags = flags as Flags;
    this.args = args as [string, string];
    this.commandLine = commandLine;
    this.json = flags.json === true;
  }

  get home(): Home {
    if (this.#home) return this.#home;
    const home = Home.current();
    requireSessionsOwn(home);
    return this.#home = home;
  }

  /** The session that the command runs in, if any. */
  get identity(): SessionIdentity | undefined {
    return inheritedIdentity(this.home);
  }

  /** Speaks as that session, else as the hub. It connects at its first call. */
  get client(): Client {
    if (this.#client) return this.#client;
    this.#client = new Client({ home: this.home, identity: this.identity });
    watchSilence(
      this.#client,
      (text) => writeAll(2, `${this.json ? printableJson({ warning: text }) : `roost: ${text}`}\n`),
    );
    return this.#client;
  }

  /** Set once the command has met a daemon of an earlier release. */
  get upgradeAdvice(): string | undefined {
    return this.#client?.upgradeAdvice;
  }

  /** The `board` to name in a call. A session has its own, wherever it has wandered. */
  get board(): string | undefined {
    return this.identity || this.home.socketOfSession() ? undefined : process.cwd();
  }

  /** Prints `value` for `--json`, else what `render` makes of it. */
  async print(value: unknown, render: () => string | Promise<string>): Promise<void> {
    const text = this.json ? printableJson(value) : await render();
    if (text) printAnswer(text);
  }

  /** A remark for a person, on stderr, so that it never mixes with data. */
  remark(text: string): void {
    if (!this.json) writeAll(2, `${text}\n`);
  }
}
