import process from "node:process";
import { commitMessage } from "../../git/commit_work.ts";
import { checkWork, type Site, siteIn } from "../../git/gate.ts";
import { discardWorktree, ensureWorktree } from "../../git/worktree.ts";
import { exists, type Home } from "../../platform/home.ts";
import { LogFile } from "../../platform/log_file.ts";
import { endTree, membersOf } from "../../platform/process_tree.ts";
import { signal } from "../../platform/processes.ts";
import { messageOf } from "../../protocol/errors.ts";
import { SESSION_LOG_MAX } from "../../protocol/limits.ts";
import { oneLine } from "../../protocol/text.ts";
import { cleanUp } from "./clean_up.ts";
import { type Landing, mergeTask } from "./merge_task.ts";
import { worktreesFolder } from "./name_worktree.ts";
import { gateOf, isInQueue, originOf, type WorkspaceRow } from "./schema.ts";
import type { Verdict, Verdicts } from "./verdicts.ts";
import type { Workspaces } from "./workspaces.ts";

/**
 * Does the slow work that the store calls for. Each repository has two lanes, one that merges and one that removes
 * worktrees, and each takes one task at a time. All that it knows is in the store, so a new daemon simply carries on.
 */
export class MergeQueue {
  readonly #lanes = new Set<string>();
  /** By board, the task whose turn it is. */
  readonly #turns = new Map<number, { task: number; controller: AbortController }>();
  /** Carried by every process of a turn, so that those of a dead daemon can be found. */
  readonly #mark: string;
  #recovered: Promise<void> = Promise.resolve();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly verdicts: Verdicts,
    private readonly home: Home,
  ) {
    this.#mark = `ROOST_TASK_QUEUE=${home.folder}`;
  }

  start(): void {
    const { workspaces } = this;
    const busy = workspaces.tasks.allBoards().filter((board) => workspaces.isBusy(board));
    if (busy.length > 0) this.#recovered = endTree({ roots: [], mark: this.#mark });
    for (const board of busy) this.wake(board);
    process.on("exit", () => {
      if (this.#turns.size === 0) return;
      for (const member of membersOf({ roots: [], mark: this.#mark })) signal(member, "SIGTERM");
    });
  }

  wake(board: number): void {
    const { workspaces } = this;
    const turn = this.#turns.get(board);
    if (turn && !isInQueue(workspaces.find(turn.task)!)) turn.controller.abort();
    this.#drain(`merge ${board}`, () => workspaces.nextInQueue(board), (row) => this.#takeTurn(row));
    this.#drain(`tidy ${board}`, () => workspaces.nextToTidy(board), (row) => this.#tidy(row));
  }

  async #drain(
    lane: string,
    next: () => WorkspaceRow | undefined,
    work: (row: WorkspaceRow) => Promise<void>,
  ): Promise<void> {
    if (this.#lanes.has(lane) || !next()) return;
    this.#lanes.add(lane);
    try {
      await this.#recovered;
      do {
        const row = await this.#commit(next);
        if (row) await work(row);
      } while (next());
    } finally {
      this.#lanes.delete(lane);
    }
  }

  async #takeTurn(row: WorkspaceRow): Promise<void> {
    const controller = new AbortController();
    const { title, attempts } = this.workspaces.tasks.loadBrief(row.id);
    const log = new LogFile(this.home.attemptLog(row.id, attempts), SESSION_LOG_MAX);
    const task = { id: row.id, title: oneLine(title) };
    const origin = originOf(row);
    const site: Site = {
      ...origin,
      env: {
        ...origin.env,
        ROOST_TASK_ID: String(task.id),
        ROOST_TASK_TITLE: task.title,
        ROOST_TASK_ATTEMPT: String(attempts),
        ROOST_TASK_QUEUE: this.home.folder,
      },
      signal: controller.signal,
      scratch: this.home.folder,
      log: (data) => log.write(data),
    };
    this.#turns.set(row.board, { task: row.id, controller });
    const verdict = await (row.stage === "submitted" ? check(site, row, task) : this.#merge(site, row, task))
      .catch((error): Verdict => ({ kind: row.stage === "submitted" ? "rejected" : "held", text: messageOf(error) }));
    log.close();
    await this.#whileHeld(site, row, (current) => this.verdicts.apply(current, verdict));
    this.#turns.delete(row.board);
  }

  async #merge(outside: Site, row: WorkspaceRow, task: { id: number; title: string }): Promise<Verdict> {
    const gate = gateOf(row);
    const worktree = gate.worktree!;
    const site = { ...outside, cwd: worktree.repository };
    const trialFolder = `${worktreesFolder(this.home)}/merge-queue-${row.board}`;
    if (exists(trialFolder)) await discardWorktree(site, trialFolder);
    const interrupted = row.stage === "landing"
      ? { onto: row.onto!, commit: row.candidate!, tip: row.settledTip! }
      : undefined;
    const record = async (landing: Landing | undefined): Promise<void> => {
      const changes: Partial<WorkspaceRow> = landing
        ? { stage: "landing", onto: landing.onto, candidate: landing.commit, settledTip: landing.tip }
        : { stage: "queued", candidate: null, settledTip: null };
      if (!await this.#whileHeld(site, row, (current) => this.workspaces.update(current, changes))) {
        throw new Error(`Task ${row.id} was taken from the queue`);
      }
    };
    return await mergeTask({ site, gate, worktree, message: commitMessage(task), trialFolder, interrupted, record });
  }

  async #tidy(row: WorkspaceRow): Promise<void> {
    const { workspaces } = this;
    const worktree = gateOf(row).worktree!;
    const isDone = workspaces.tasks.loadBrief(row.id).state === "done";
    const place = { ...originOf(row), cwd: worktree.repository };
    const kept = await cleanUp(place, worktree, isDone ? row.settledTip : null).catch(messageOf);
    await this.#commit(() => this.verdicts.tidied(workspaces.find(row.id)!, kept));
  }

  /** Runs `rule` durably, unless the task has left the queue since its turn began. Tells whether it ran. */
  #whileHeld(site: Site, { id }: WorkspaceRow, rule: (current: WorkspaceRow) => void): Promise<boolean> {
    return this.#commit(() => {
      const current = this.workspaces.find(id)!;
      const isHeld = isInQueue(current) && !site.signal.aborted;
      if (isHeld) rule(current);
      return isHeld;
    });
  }

  /** Resolves to what `rule` gives, once that is durable. */
  #commit<Result>(rule: () => Result): Promise<Result> {
    const { store } = this.workspaces;
    return new Promise((resolve) =>
      store.background("advance the merge queue", () => {
        const result = rule();
        store.afterCommit(() => resolve(result));
      })
    );
  }
}

/** Runs the gate for a holder that has no keeper to do it. */
async function check(site: Site, row: WorkspaceRow, task: { id: number; title: string }): Promise<Verdict> {
  const gate = gateOf(row);
  const { worktree } = gate;
  if (worktree) await ensureWorktree({ ...site, cwd: worktree.repository }, worktree);
  const checked = await checkWork(worktree ? await siteIn(site, worktree) : site, gate, task);
  return "problem" in checked ? { kind: "rejected", text: checked.problem } : { kind: "passed", work: checked.work };
}
