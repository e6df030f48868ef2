import { readdirSync, rmSync } from "node:fs";
import { delay } from "../../lib/platform/delay.ts";
import { readIfPresent } from "../../lib/platform/files.ts";
import type { Look, UsersJournal } from "../checks/checkout.ts";
import type { Random } from "../random.ts";
import { labelOf } from "./history.ts";
import type { Line } from "./journal.ts";
import { git, run } from "./plain_git.ts";
import type { Project } from "./project.ts";

export const ACTS = [
  "commit",
  "amend",
  "uncommit",
  "reset",
  "revoke",
  "stash",
  "stage",
  "edit",
  "create",
  "mark",
] as const;
export type Act = typeof ACTS[number];

/** How long the user tries a command again. A dead clerk's lock stays until the daemon is back and has started another. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 15;

/** An uncommitted file, with the two letters that `git status --porcelain` has for it. */
interface Draft {
  status: " M" | "A " | "??";
  text: string;
}

/**
 * The person who works in the repository meanwhile. Each act is written so that it comes to the same whatever lands
 * between its commands, and so whatever else changes is roost's doing. One act must end before the next begins.
 */
export class User {
  readonly acts: Act[] = [];
  readonly #drafts = new Map<string, Draft>();
  readonly #journal: UsersJournal = { commits: new Map([[0, { added: [], removed: [] }]]), looks: [] };
  /** The lines of `git for-each-ref`, of `git stash list` and of the config that the user expects. */
  readonly #belongings: string[] = [];
  #act = 0;

  constructor(private readonly project: Project, private readonly random: Random) {}

  /** Gives the repository what a worker's git might reach for: a stash, a branch and a tag. */
  async settleIn(): Promise<void> {
    this.#belongings.push(...await this.#readConfig());
    await this.#mark("keep", "v1");
    await this.do("stash");
  }

  async do(act: Act): Promise<void> {
    const own = `mine/${++this.#act}`;
    const acts: Record<Act, () => Promise<unknown>> = {
      commit: () => this.#commit(own),
      amend: () => this.#amend(own),
      uncommit: () => this.#commitAndTakeBack(own),
      reset: () => this.#resetBefore([]),
      revoke: () => this.#resetBefore(["--grep=^Roost-Task:"]),
      stash: () => this.#stash(),
      stage: () => this.#stage(own),
      edit: () => Promise.resolve(this.#draft("old/start", " M")),
      create: () => Promise.resolve(this.#draft(own, "??")),
      mark: () => this.#mark(`branch-${this.#act}`, `tag-${this.#act}`),
    };
    await acts[act]();
    this.acts.push(act);
    await this.#lookAtDrafts(`after act ${this.#act} (${act})`);
  }

  /** Leaves an edit, or a new file, where a task of the kind `contest` is going to write. */
  standInTheWayOf(task: number): void {
    if (this.random.below(2) === 0) this.#draft(`old/${task}`, " M");
    else this.#draft(`code/${task}-contested`, "??");
  }

  async clearTheWayOf(task: number): Promise<void> {
    await this.#lookAtDrafts(`when task ${task} was in review`);
    if (this.#drafts.delete(`old/${task}`)) await this.#git("checkout", "--", `old/${task}`);
    if (this.#drafts.delete(`code/${task}-contested`)) rmSync(`${this.project.place.cwd}/code/${task}-contested`);
  }

  /** Takes a last look, at everything, and gives the journal. Call it once roost is at rest. */
  async finish(): Promise<UsersJournal> {
    const found = await Promise.all([this.#readStatus([]), this.#readRefs(), this.#readStash(), this.#readConfig()]);
    this.#look({ when: "at the end", expected: [...this.#expectedStatus(), ...this.#belongings], found: found.flat() });
    return this.#journal;
  }

  #draft(path: string, status: Draft["status"]): void {
    const text = `user ${this.#act} in ${path}`;
    this.project.write(path, text);
    this.#drafts.set(path, { status, text });
  }

  async #stage(path: string): Promise<void> {
    this.#draft(path, "A ");
    await this.#git("add", path);
  }

  #staged(): [string, Draft][] {
    return [...this.#drafts].filter(([, { status }]) => status === "A ");
  }

  /** Commits all that is staged, as `git commit` does, and so would commit whatever roost had left in the index. */
  async #commit(path: string, flags: string[] = ["-m", `Mine ${this.#act}`], removed: Line[] = []): Promise<void> {
    await this.#stage(path);
    await this.#git("commit", "--quiet", ...flags);
    const staged = this.#staged();
    this.#journal.commits.set(this.#act, { added: staged.map(([path, { text }]) => `${path}:${text}`), removed });
    for (const [path] of staged) this.#drafts.delete(path);
  }

  /** Takes the newest of the user's own files out of the last commit, whoever made that commit. */
  async #amend(path: string): Promise<void> {
    const { cwd } = this.project.place;
    const committed = readdirSync(`${cwd}/mine`).filter((name) => Number(name) && !this.#drafts.has(`mine/${name}`));
    const unwanted = committed.sort((a, b) => Number(a) - Number(b)).slice(-1).map((name) => `mine/${name}`);
    const removed = unwanted.map((file) => `${file}:${this.#textOf(file)}`);
    for (const file of unwanted) await this.#git("rm", "--quiet", file);
    await this.#commit(path, ["--amend", "--no-edit", "--allow-empty"], removed);
  }

  /**
   * Commits, thinks again, and undoes the commit as `git reset --soft` would, unless a task has landed on it by then.
   * This moves the base without the lock on the index.
   */
  async #commitAndTakeBack(path: string): Promise<void> {
    await this.#stage(path);
    const staged = this.#staged();
    await this.#commit(path);
    const [line = ""] = await this.#git("log", "-1", "--format=%H %P", `--grep=^Mine ${this.#act}$`);
    const [commit, parent] = line.split(" ") as [string, string];
    await delay(this.random.below(300));
    const args = ["git", "update-ref", "-m", labelOf(++this.#act), "refs/heads/main", parent, commit];
    if ((await run(this.project.place, args)).ok) { for (const [path, draft] of staged) this.#drafts.set(path, draft); }
  }

  /** Removes the newest commit that `git log` finds with these flags, and all that have come after it. */
  async #resetBefore(flags: string[]): Promise<void> {
    const [parents = ""] = await this.#git("log", "-1", "--first-parent", "--format=%P", ...flags);
    const [target] = parents.split(" ");
    if (!target || (await this.#git("log", "-2", "--format=%H", target)).length < 2) return;
    await this.#git("reset", "--quiet", "--keep", target);
    for (const [, draft] of this.#staged()) draft.status = "??";
  }

  /** `git stash` runs several gits. If a later one meets a lock, the entry is stored already, and the retry adds another. */
  async #stash(): Promise<void> {
    const message = `shelf ${this.#act}`;
    const prepare = (): void => this.project.write("mine/start", message);
    await this.#gitAfter(prepare, ["stash", "push", "--quiet", "-m", message, "--", "mine/start"]);
    this.#belongings.push(...(await this.#readStash()).filter((entry) => entry.endsWith(message)));
  }

  async #mark(branch: string, tag: string): Promise<void> {
    const [commit] = await this.#git("rev-parse", "HEAD");
    await this.#git("branch", branch, commit!);
    await this.#git("tag", tag, commit!);
    this.#belongings.push(`refs/heads/${branch} ${commit}`, `refs/tags/${tag} ${commit}`);
  }

  /** A task may be landing, so only the drafts are sure to stand still. */
  async #lookAtDrafts(when: string): Promise<void> {
    const found = await this.#readStatus(["mine", "old/start", ...this.#drafts.keys()]);
    this.#look({ when, expected: this.#expectedStatus(), found });
  }

  #look(look: Look): void {
    this.#journal.looks.push(look);
  }

  #expectedStatus(): string[] {
    return [...this.#drafts].map(([path, { status, text }]) => `${status} ${path}:${text}`);
  }

  async #readStatus(paths: string[]): Promise<string[]> {
    const lines = await this.#git("status", "--porcelain", "--ignored", "--untracked-files=all", "--", ...paths);
    return lines.map((line) => `${line}:${this.#textOf(line.slice("XY ".length))}`);
  }

  async #readRefs(): Promise<string[]> {
    const refs = await this.#git("for-each-ref", "--format=%(refname) %(objectname)");
    return refs.filter((ref) => !/^refs\/(heads\/main |stash |heads\/roost-task\/|roost\/)/.test(ref));
  }

  #readStash(): Promise<string[]> {
    return this.#git("stash", "list", "--format=stash %H %s");
  }

  #readConfig(): Promise<string[]> {
    return git(this.project.place, ["config", "--local", "--list"]);
  }

  #textOf(path: string): string {
    return readIfPresent(`${this.project.place.cwd}/${path}`)?.trimEnd() ?? "";
  }

  #git(...args: string[]): Promise<string[]> {
    return this.#gitAfter(() => {}, args);
  }

  /** Tries again after any failure, since git does not always say that it met a lock. */
  async #gitAfter(prepare: () => void, args: string[]): Promise<string[]> {
    for (const deadline = performance.now() + PATIENCE_MS;; await delay(RETRY_MS)) {
      prepare();
      const { ok, lines, stderr } = await run(this.project.placeOf(this.#act), ["git", ...args]);
      if (ok) return lines;
      if (performance.now() > deadline) throw new Error(`The user's git ${args.join(" ")} keeps failing: ${stderr}`);
    }
  }
}
