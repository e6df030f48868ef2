import type { VNode } from "preact";
import type { TaskDetails } from "../../../../../protocol/ops/tasks.ts";
import { APPROVAL_HOLD, DEFAULT_PRIORITY } from "../../../../../protocol/shapes.ts";
import { VERBS } from "../../../../../protocol/task_verbs.ts";
import { repositoryName } from "../../../../../protocol/text.ts";
import { isOffered } from "../../../../app/offers.ts";
import { price, standingOf } from "../../../../text/facts.ts";
import { capitalized } from "../../../../text/text.ts";
import { useModule, useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { amend, to } from "../../model/route.ts";
import { Button, LinkButton, Tabs } from "../../parts/button.tsx";
import { Empty, Facts, Pending, PhaseBadge } from "../../parts/pieces.tsx";
import { Transcript } from "../../parts/transcript.tsx";
import { openEditForm } from "./task_forms.ts";
import { TaskOverview } from "./task_overview.tsx";
import { runVerb } from "./verbs.ts";

const loadReview = () => import("../review/review.tsx");

/** These have places of their own: beside the diff, and under the history. */
const PLACED_VERBS = ["merge", "back", "note"];

function TaskActions({ task }: TaskDetails): VNode {
  const ref = { phase: task.phase, isProposed: task.hold === APPROVAL_HOLD, isTaken: task.taken };
  const verbs = VERBS.filter(([name, { hub }]) =>
    hub && isOffered(hub, ref) && !PLACED_VERBS.includes(name) && !(name === "take" && task.taken)
  );
  return (
    <div class="actions">
      {task.phase === "review" && <LinkButton look="primary" href={to(`task/${task.id}/changes`)}>Review</LinkButton>}
      <Button hotkey="e" run={() => openEditForm(task)}>Edit</Button>
      {verbs.map(([name, { hub }]) => (
        <Button
          key={name}
          look={name === "approve" || name === "submit" ? "primary" : undefined}
          hotkey={name === "approve" ? "y" : undefined}
          run={() => runVerb(name, task)}
        >
          {capitalized(hub!.label)}
        </Button>
      ))}
    </div>
  );
}

function Changes({ details, params }: { details: TaskDetails; params: URLSearchParams }): VNode {
  const module = useModule(loadReview);
  return module.value ? <module.value.Review details={details} params={params} /> : <Pending {...module} />;
}

function AttemptLog({ details: { task, runs }, wanted }: { details: TaskDetails; wanted: number }): VNode {
  const last = Math.max(task.attempts, ...runs.map(({ attempt }) => attempt));
  if (last === 0) {
    return (
      <Empty
        icon="terminal"
        title="No attempt yet"
        text="A worker's output is shown here, live, once it takes this task."
      />
    );
  }
  const attempt = wanted || runs.findLast(({ kind }) => kind === "work")?.attempt || last;
  return (
    <>
      {last > 1 && (
        <select
          class="fits"
          aria-label="Attempt"
          value={attempt}
          onChange={({ currentTarget }) => amend({ attempt: currentTarget.value })}
        >
          {Array.from({ length: last }, (_, at) => <option key={at} value={at + 1}>Attempt {at + 1}</option>)}
        </select>
      )}
      <Transcript
        key={attempt}
        source={{ task: task.id, attempt }}
        isAgent={runs.some((run) => run.attempt === attempt && run.agent)}
      />
    </>
  );
}

export function TaskScreen({ id, view = "", params }: { id: number; view?: string; params: URLSearchParams }): VNode {
  // Its details name the state of other tasks, and a worker's report may change what it has cost.
  const answer = useQuery(
    () => link.call("task.show", { id }),
    ({ task, why }) => task !== undefined || why === "report",
  );
  const details = answer.value;
  if (!details) return <Pending {...answer} />;
  const { task, spent, pr } = details;
  const tab = (text: string, path: string, hotkey: string) => (
    { text, href: to(`task/${id}${path && `/${path}`}`), isCurrent: view === path, hotkey }
  );
  return (
    <div class="screen">
      <header class={view === "log" ? "subject sticks" : "subject"}>
        <LinkButton
          look="quiet"
          icon="left"
          label={view === "changes" ? "To the inbox" : "To the board"}
          href={to(view === "changes" ? "inbox" : "board")}
        />
        <div class="grows">
          <h1>
            <span class="id">#{id}</span> {task.title}
          </h1>
          <Facts>
            <PhaseBadge {...task} />
            {task.phase !== "failed" && standingOf(task)}
            {task.priority !== DEFAULT_PRIORITY && `P${task.priority}`}
            {details.agent}
            {spent.runs > 0 && spent.costUsd !== null && price(spent.costUsd, spent.unpricedRuns)}
            {task.board !== model.board && repositoryName(task.board)}
            {pr && /^https?:\/\//.test(pr) && <a href={pr} target="_blank" rel="noreferrer">Pull request</a>}
          </Facts>
        </div>
        <Tabs
          label="Views of the task"
          tabs={[tab("Overview", "", "o"), tab("Changes", "changes", "d"), tab("Log", "log", "l")]}
        />
      </header>
      {view === "changes"
        ? <Changes details={details} params={params} />
        : view === "log"
        ? <AttemptLog details={details} wanted={Number(params.get("attempt"))} />
        : (
          <>
            <TaskActions {...details} />
            <TaskOverview {...details} />
          </>
        )}
    </div>
  );
}
