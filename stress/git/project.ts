import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { requireRecentGit } from "../../lib/git/repository.ts";
import { currentEnvironment } from "../../lib/platform/environment.ts";
import { readIfPresent } from "../../lib/platform/files.ts";
import { findProgram } from "../../lib/platform/find_program.ts";
import { messageOf } from "../../lib/protocol/errors.ts";
import type { PoolStatus } from "../../lib/protocol/ops/pools.ts";
import type { FeedEntry } from "../../lib/protocol/shapes.ts";
import type { Rig } from "../rig.ts";
import { labelOf } from "./history.ts";
import { type Journal, parseJournal } from "./journal.ts";
import { Moments, stopAt } from "./moments.ts";
import { git, type Place } from "./plain_git.ts";
import { type KindName, VERIFY, WORKER } from "./scripts.ts";

/** The first tasks. They start from the same commit, so a conflict and a failure together are sure to occur. */
export const OPENING: KindName[] = ["list", "list", "number", "number"];

const HOOKS = {
  "pre-commit": stopAt("committing"),
  "reference-transaction": `while read _ _ ref; do
  [ -z "$ROOST_SESSION" ] && [ "$ref" = refs/heads/main ] || continue
  case $1 in
    prepared) ${stopAt("base-locked")} ;;
    committed) ${stopAt("base-moved")} ;;
  esac
done`,
};

/** Why this machine cannot run a scenario in a repository, if it cannot. */
export async function lackOfGit(): Promise<string | undefined> {
  if (!findProgram("git")) return "git is not on the PATH";
  return await git({ cwd: "/", env: currentEnvironment() }, ["version"])
    .then(([version = ""]) => void requireRecentGit(version)).catch((error) => `git is of no use: ${messageOf(error)}`);
}

/** The user's repository in a rig, its tasks, and the pool that works them. */
export class Project {
  /** For the runner's own gits, which stop at no moment. */
  readonly place: Place;
  readonly moments: Moments;
  readonly kinds = new Map<number, KindName>();
  /** The tasks that are done, failed or dropped. */
  readonly finished = new Set<number>();
  /** The sessions of the pool's workers. */
  workers: string[] = [];
  /** The tasks that the queue has landed or sent back. */
  readonly #judged = new Set<number>();

  constructor(private readonly rig: Rig) {
    // A run that is started from a git hook would otherwise act on the repository of that hook.
    for (const name of Object.keys(rig.env)) {
      if (name.startsWith("GIT_") && name !== "GIT_EXEC_PATH") delete rig.env[name];
    }
    Object.assign(rig.env, { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", STAGE: rig.stage.folder });
    this.place = { cwd: rig.cwd, env: { ...rig.env } };
    this.moments = new Moments(`${rig.folder}/moments`);
    rig.env.MOMENTS = this.moments.folder;
    for (const folder of ["asks", "busy", "doomed"]) mkdirSync(`${rig.stage.folder}/${folder}`);
    writeFileSync(`${rig.stage.folder}/journal`, "");
  }

  /** Makes the repository, with a file `old/ID` for each task that needs one, and starts the daemon. */
  async open(oldFiles: number[] = []): Promise<void> {
    const { rig, place } = this;
    await git(place, ["init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"]);
    const config = {
      "user.name": "User",
      "user.email": "user@localhost",
      "core.excludesFile": "/dev/null",
      "core.attributesFile": "/dev/null",
      "maintenance.auto": "false",
      "include.path": `${this.moments.folder}/writing-files`,
    };
    for (const setting of Object.entries(config)) await git(place, ["config", ...setting]);
    for (const folder of ["code", "tests", "old", "mine"]) this.write(`${folder}/start`, `start of ${folder}`);
    for (const id of oldFiles) this.write(`old/${id}`, `old ${id}`);
    this.write("numbers/0.start", "start of numbers");
    this.write("list", "start of list");
    this.write(".gitignore", "/cache/");
    this.write(".gitattributes", "tests/* filter=moment");
    await git(place, ["add", "--all"]);
    // The second commit is there to be amended, so that the history always keeps its root.
    for (const message of ["Start", "Go on"]) await git(this.placeOf(0), ["commit", "--allow-empty", "-qm", message]);
    for (const [name, text] of Object.entries(HOOKS)) this.write(`.git/hooks/${name}`, `#!/bin/sh\n${text}`, 0o755);
    await rig.startDaemon();
    rig.watch((entry) => this.#hear(entry));
  }

  /** For a git of the user's, whose moves of the base the reflog then shows as this act's. */
  placeOf(act: number): Place {
    return { ...this.place, env: { ...this.place.env, GIT_REFLOG_ACTION: labelOf(act) } };
  }

  /** Writes a file of one line in the user's checkout. */
  write(path: string, line: string, mode?: number): void {
    const file = `${this.place.cwd}/${path}`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${line}\n`, { mode });
  }

  removeHooks(): void {
    rmSync(`${this.place.cwd}/.git/hooks`, { recursive: true });
  }

  async add(kind: KindName, after: number[] = []): Promise<number> {
    // The opening tasks are urgent, since a pool would otherwise start longer chains first, and those tasks could hold
    // every worker while they wait for the opening.
    const priority = this.kinds.size < OPENING.length ? 0 : undefined;
    const { task: { id } } = await this.rig.hub.call("task.add", { title: kind, after, priority, board: this.rig.cwd });
    this.kinds.set(id, kind);
    return id;
  }

  /** Starts a pool that merges and waits for more tasks. Gives the function that stops it. */
  async startPool(workers: number, ...flags: string[]): Promise<() => Promise<void>> {
    const { rig } = this;
    const words = ["--detach", "--json", "--watch", "--merge", "-j", String(workers), "--verify", VERIFY, ...flags];
    const status: PoolStatus = JSON.parse(await rig.roost("work", ...words, "--", "/bin/sh", "-c", WORKER));
    this.workers = status.workers.map(({ id }) => id);
    const { id } = status.pool;
    return async () => {
      await rig.hub.call("pool-stop", { id });
      await rig.until(async () => (await rig.hub.call("pool", { id })).pool.endedAt);
    };
  }

  /** Resolves once the opening tasks have met in the queue. A kill or a reset before that could keep them apart. */
  async playOpening(): Promise<void> {
    const { rig } = this;
    const ids = [...this.kinds.keys()].slice(0, OPENING.length);
    const countIn = (tasks: Set<number>): number => ids.filter((id) => tasks.has(id)).length;
    await rig.count("Starting the workers", ids.length, () => countIn(this.journal().waiting));
    rig.stage.give("go");
    await rig.count("Making the first tasks collide", ids.length, () => countIn(this.#judged));
  }

  /** Resolves once every task is done, failed or dropped. */
  allFinished(step: string): Promise<void> {
    return this.rig.count(step, this.kinds.size, () => this.finished.size);
  }

  journal(): Journal {
    return parseJournal(readIfPresent(`${this.rig.stage.folder}/journal`)!);
  }

  #hear({ kind, why, task, text }: FeedEntry): void {
    if (kind === "pool" && why === "halt") this.rig.fail(new Error(`The pool stopped: ${text}`));
    if (kind !== "task") return;
    if (why === "done" || why === "fail" || why === "drop") this.finished.add(task!);
    if (why === "done" || why === "retry") this.#judged.add(task!);
  }
}
