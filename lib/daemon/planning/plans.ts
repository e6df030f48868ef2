import { repositoryOf } from "../../git/repository_of.ts";
import type { Environment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Launch } from "../../protocol/launch.ts";
import {
  changeCommand,
  type Draft,
  draftOf,
  OPEN_PLANS_MAX,
  type PlannerOptions,
  type PlanOutline,
  type ProposedPlan,
} from "../../protocol/planning.ts";
import { isBudgetSpent, type Purse } from "../../protocol/pool_resume.ts";
import type { InboxItem } from "../../protocol/shapes.ts";
import { counted } from "../../protocol/text.ts";
import type { ImportParts } from "../board/import/decide.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import { type Questions, toQuestion } from "../fleet/questions.ts";
import type { Runs } from "../fleet/runs.ts";
import { actorOf, type SessionRow } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";
import type { Store } from "../store/store.ts";
import { readDraft, refuseDeadEnds, tasksOfPlan, writeDraft } from "./drafts.ts";
import { type PlannerLaunch, type PlanRow, planTopic, purseOf, titleOf } from "./plan_row.ts";

const REMINDER = "The user has no plan yet. Call plan_propose.";

export interface PlanParts extends ImportParts {
  sessions: Sessions;
  runs: Runs;
  deliveries: Deliveries;
  questions: Questions;
}

/** Ties a planner's session to the tasks that it proposes. A plan's state is derived from those two. */
export class Plans {
  readonly #store: Store;

  constructor(private readonly parts: PlanParts) {
    this.#store = parts.tasks.store;
  }

  load(id: number): PlanRow {
    const row = this.#store.get<PlanRow>("SELECT * FROM plannings WHERE id = ?", id);
    if (!row) throw new RoostError("not_found", `There is no plan ${id}. \`roost plan list\` shows the open ones`);
    return row;
  }

  /** @param version Refuses a plan that is at another. */
  loadOpen(id: number, version?: string): PlanRow {
    const row = this.load(id);
    if (row.outcome) throw new RoostError("conflict", `Plan ${id} is ${row.outcome} already`);
    if (version !== undefined && version !== readDraft(this.parts.tasks, row).version) {
      throw new RoostError("conflict", `Plan ${id} has changed since you read it. \`roost plan show ${id}\` shows it`);
    }
    return row;
  }

  open(): PlanRow[] {
    return this.#store.all("SELECT * FROM plannings INDEXED BY plannings_open WHERE outcome IS NULL ORDER BY id");
  }

  outline(row: PlanRow): PlanOutline {
    const { tasks, sessions, deliveries, questions } = this.parts;
    const { id, outcome, isAwaited, updatedAt } = row;
    const session = outcome || !isAwaited ? undefined : sessions.byId(row.session);
    const asked = outcome ? undefined : questions.oldestOpen(row.session);
    const isAtWork = session?.endedAt === null && !deliveries.isAtRest(session);
    const atRest = row.summary === null ? "stalled" : "proposed";
    const state = outcome ?? (asked ? "asking" : isAtWork ? "planning" : atRest);
    const lastWords = session ? session.reason ?? session.summary ?? "It said nothing" : "Its session was removed";
    return {
      id,
      board: tasks.boards.pathOf(row.board),
      title: titleOf(row),
      state,
      session: row.session,
      question: asked ? toQuestion(asked) : null,
      remark: isAwaited && state === atRest ? lastWords : null,
      ...purseOf(row),
      updatedAt,
    };
  }

  view(id: number): ProposedPlan {
    const row = this.load(id);
    return { ...this.outline(row), ...readDraft(this.parts.tasks, row) };
  }

  start(actor: Actor, goal: string, file: string | undefined, launch: PlannerLaunch, env: Environment): number {
    if (repositoryOf(launch.cwd) === "") {
      throw new RoostError(
        "bad_request",
        `A planner reads a git repository, and ${launch.cwd} is in none. Run: git init`,
      );
    }
    if (this.open().length >= OPEN_PLANS_MAX) {
      throw new RoostError("limit", `${OPEN_PLANS_MAX} plans are open. \`roost inbox\` lists those to approve or drop`);
    }
    const row = this.load(this.#store.insert(
      "INSERT INTO plannings (board, updatedAt, file, launch, goal) VALUES (?, ?, ?, ?, ?)",
      ...[this.parts.tasks.boards.of(launch.cwd), this.#store.now(), file ?? null, JSON.stringify(launch), goal.trim()],
    ));
    this.#save(row, { session: this.#startPlanner(actor, row, env).id }, "start", actor);
    return row.id;
  }

  /** Tells the planner, in the conversation that it has had if its session is still there. */
  change(actor: Actor, row: PlanRow, text: string, env: Environment, budgetUsd?: number): void {
    const { sessions, runs, deliveries, questions } = this.parts;
    if (budgetUsd !== undefined) this.#setPurse(row, { budgetUsd });
    this.#requireMoney(row, budgetUsd !== undefined);
    const asked = questions.oldestOpen(row.session);
    // A planner learns its budget as it starts, and its open question ends with its run.
    if (asked && budgetUsd === undefined) return void questions.answer(actor, asked, text);
    const earlier = sessions.byId(row.session);
    const session = earlier ?? this.#startPlanner(actor, row, env);
    if (session.endedAt !== null || session.stopping === "stop" || (earlier && budgetUsd !== undefined)) {
      runs.respawn(actor, session, env);
    }
    deliveries.send(actor, session, { kind: "reply", text });
    this.#save(row, { session: session.id, isAwaited: 1, ...!earlier && { seenVersion: null } }, "change", actor, text);
  }

  edit(actor: Actor, row: PlanRow, draft: Draft): void {
    this.#requireProposal(row);
    writeDraft(this.parts, actor, row, draft);
    this.#save(row, {}, "edit", actor);
  }

  approve(actor: Actor, row: PlanRow): void {
    this.#requireProposal(row);
    refuseDeadEnds(this.parts.tasks, row);
    for (const id of this.#proposedOf(row.id)) {
      this.parts.moves.apply(this.parts.tasks.load(id), { type: "approve", by: actor });
    }
  }

  drop(actor: Actor, row: PlanRow): void {
    for (const id of this.#proposedOf(row.id)) {
      this.parts.moves.apply(this.parts.tasks.load(id), { type: "drop", by: actor, reason: "Its plan was dropped" });
    }
    this.#closeIfDecided(row.id);
  }

  ask(planner: SessionRow, texts: string[]): void {
    const { questions } = this.parts;
    const row = this.loadOpen(planner.plan!);
    // Questions that were withdrawn, as by a restart, never had their answer.
    if (row.question !== null && questions.byId(row.question)?.state !== "withdrawn") {
      throw new RoostError("policy", "You have had your round of questions. Decide, and name it in the summary");
    }
    const text = texts.length === 1 ? texts[0]! : texts.map((text, at) => `${at + 1}. ${text}`).join("\n");
    const { id } = questions.ask(planner, { kind: "question", text, choices: [], task: null });
    this.#store.update("plannings", row, { question: id });
  }

  read(planner: SessionRow): Draft {
    const row = this.loadOpen(planner.plan!);
    const draft = readDraft(this.parts.tasks, row);
    this.#store.update("plannings", row, { seenVersion: draft.version });
    return draftOf(draft);
  }

  propose(planner: SessionRow, draft: Draft): void {
    const { tasks, questions } = this.parts;
    const row = this.loadOpen(planner.plan!);
    if (questions.oldestOpen(planner.id)) {
      throw new RoostError("blocked", "The user has not answered yet. End your turn: the answer comes as a message");
    }
    if (row.summary !== null && row.seenVersion !== readDraft(tasks, row).version) {
      throw new RoostError("conflict", "The user has edited the plan. Read it with plan_show, and keep their edits");
    }
    writeDraft(this.parts, actorOf(planner), row, draft);
    const changes = { isAwaited: 0, seenVersion: readDraft(tasks, row).version };
    this.#save(row, changes, "propose", actorOf(planner), counted(draft.tasks.length, "task"));
  }

  /** Call it when a task awaits approval no longer, by whichever verb. */
  taskDecided(task: number): void {
    const plan = this.#store.value<number>("SELECT plan AS value FROM planned_tasks WHERE task = ?", task);
    if (plan !== undefined) this.#closeIfDecided(plan);
  }

  /** Call it when a session is idle or has ended. A planner that has proposed nothing is reminded once. */
  sessionRested(session: SessionRow): void {
    if (session.plan === null) return;
    const row = this.load(session.plan);
    const { state, remark } = this.outline(row);
    if (remark === null) return;
    if (state !== "stalled" || row.isReminded || session.endedAt !== null) {
      return this.#save(row, {}, "stall", ROOST, remark);
    }
    this.#store.update("plannings", row, { isReminded: 1 });
    this.parts.deliveries.enqueue(ROOST, session, { kind: "notice", text: REMINDER });
  }

  /** Call it when a session has spent something. */
  sessionSpent({ plan }: SessionRow, costUsd: number): void {
    const row = plan !== null && this.load(plan);
    if (row) this.#setPurse(row, { costUsd: purseOf(row).costUsd + costUsd });
  }

  /** The launch for a session's next run. A planner's keeper holds it to what is left, even with the daemon down. */
  withPurse({ plan }: SessionRow, launch: Launch): Launch {
    if (plan === null) return launch;
    const options = { ...launch.agent!.options, purse: purseOf(this.load(plan)) };
    return { ...launch, agent: { ...launch.agent!, options } };
  }

  count(): number {
    return this.ids(0, OPEN_PLANS_MAX).length;
  }

  /** The plans that are in the inbox. One whose planner asks is there as that question. */
  ids(afterId: number, limit: number): number[] {
    return this.open().filter((row) => row.id > afterId && /proposed|stalled/.test(this.outline(row).state))
      .slice(0, limit).map(({ id }) => id);
  }

  item(id: number): InboxItem {
    const { title: subject, updatedAt: at, session, board, remark, summary, tasks } = this.view(id);
    const text = [
      tasks.length > 0 && `${counted(tasks.length, "task")} to approve. ${summary}`,
      remark !== null && `The planner proposed nothing${tasks.length > 0 ? " new" : ""}: ${remark}`,
    ].filter(Boolean).join("\n");
    return {
      kind: "plan",
      id,
      at,
      subject,
      text,
      session,
      task: null,
      pool: null,
      board,
      choices: [],
      suggestion: null,
    };
  }

  #startPlanner(actor: Actor, { id, goal, file, launch }: PlanRow, env: Environment): SessionRow {
    const { agent, sandbox, cwd }: PlannerLaunch = JSON.parse(launch);
    const options: PlannerOptions = { role: "planner", file: file ?? undefined };
    const planner = { ...agent!, prompt: goal, options };
    return this.parts.runs.start(actor, {
      launch: { sandbox, cwd, env, agent: planner },
      namePrefix: "planner",
      plan: id,
    });
  }

  #setPurse(row: PlanRow, changes: Partial<Purse>): void {
    this.#store.update("plannings", row, { launch: JSON.stringify({ ...JSON.parse(row.launch), ...changes }) });
  }

  #requireMoney(row: PlanRow, isBudgetNew: boolean): void {
    const [{ id }, purse] = [row, purseOf(row)];
    if (!isBudgetSpent(purse)) return;
    const text = isBudgetNew
      ? `Plan ${id} has spent ${purse.costUsd.toFixed(2)} USD, and a budget counts all of that. Give a larger one`
      : `Plan ${id} has spent its budget of ${purse.budgetUsd} USD. To go on: roost plan ${
        changeCommand({ id, ...purse })
      }`;
    throw new RoostError("conflict", text);
  }

  #proposedOf(plan: number): number[] {
    const sql = "SELECT id AS value FROM planned_tasks JOIN tasks ON id = task WHERE plan = ? AND hold IS NOT NULL";
    return this.#store.column(`${sql} ORDER BY position`, plan);
  }

  #requireProposal({ id, summary }: PlanRow): void {
    if (summary === null) {
      throw new RoostError("conflict", `Plan ${id} has no tasks yet. \`roost plan resume ${id}\` waits for them`);
    }
  }

  #closeIfDecided(plan: number): void {
    if (this.#proposedOf(plan).length > 0) return;
    const { tasks, sessions, runs } = this.parts;
    const row = this.load(plan);
    if (row.outcome) return;
    const outcome = tasksOfPlan(tasks, plan).size > 0 ? "approved" : "dropped";
    this.#save(row, { outcome }, outcome === "approved" ? "approve" : "drop", ROOST);
    const session = sessions.byId(row.session);
    if (session) runs.stop(ROOST, session, `its plan is ${outcome}`);
  }

  #save(row: PlanRow, changes: Partial<PlanRow>, why: Why<"plan">, by: Actor, text?: string): void {
    const { feed, boards } = this.parts.tasks;
    this.#store.update("plannings", row, { ...changes, updatedAt: this.#store.now() });
    const [subject, board] = [`Plan ${row.id} (${titleOf(row)})`, boards.pathOf(row.board)];
    feed.append({ kind: "plan", why, who: by.name, session: row.session, subject, board, text });
    this.#store.signal(planTopic(row.id));
  }
}
