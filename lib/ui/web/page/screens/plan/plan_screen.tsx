import type { VNode } from "preact";
import { isDecided, type ProposedPlan } from "../../../../../protocol/planning.ts";
import { counted, plainText } from "../../../../../protocol/text.ts";
import { useModule, useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Composer } from "../../parts/composer.tsx";
import { openForm } from "../../parts/dialog.tsx";
import { Callout, Facts, Pending, Section } from "../../parts/pieces.tsx";
import { Prose } from "../../parts/prose.tsx";
import { Transcript } from "../../parts/transcript.tsx";
import { Stalls } from "../fleet/stalls.tsx";
import { Criteria } from "../task/task_overview.tsx";
import { PlanBadge } from "./open_plans.tsx";
import { askToDrop, openPlanEditor } from "./plan_forms.ts";

const loadDrawing = () => import("../board/drawing.tsx");

function Proposal({ summary, tasks }: ProposedPlan): VNode {
  const drawer = useModule(tasks.some(({ afterIds }) => afterIds.length > 0) ? loadDrawing : undefined).value;
  return (
    <>
      {summary && (
        <div class="card">
          <Prose text={summary} />
        </div>
      )}
      {drawer && <drawer.Drawing tasks={drawer.drawable(tasks.map((task) => ({ ...task, after: task.afterIds })))} />}
      <Section title={counted(tasks.length, "task")}>
        {tasks.map(({ id, title, detail, accept, afterIds, touches }) => (
          <article key={id} class="card stack close" aria-label={title} tabIndex={-1} data-item>
            <h3>
              <a href={to(`task/${id}`)} aria-keyshortcuts="Enter">
                <span class="id">#{id}</span> {title}
              </a>
            </h3>
            <Prose text={detail} />
            <Criteria lines={accept} />
            <Facts>
              {afterIds.length > 0 && `after ${
                afterIds.map((id) => `#${id}`).join(", ")
              }`}
              {touches.length > 0 && <code>{touches.join(", ")}</code>}
            </Facts>
          </article>
        ))}
      </Section>
    </>
  );
}

/** The version is read now, so that a plan which changes while the user decides is refused. */
function askToApprove({ id, version, tasks }: ProposedPlan): void {
  openForm({
    title: `Approve ${counted(tasks.length, "task")}?`,
    intro: "Workers take each one as soon as it is ready.",
    verb: "Approve",
    look: "go",
    submit: () => link.call("plan-approve", { plan: id, version }).then(() => `Plan ${id} is approved`),
  });
}

export function PlanScreen({ id }: { id: number }): VNode {
  const answer = useQuery(() => link.call("plan", { plan: id }), ({ why }) => why !== "report");
  const plan = answer.value?.plan;
  if (!plan) return <Pending {...answer} />;
  const { title, state, session, question, remark, tasks } = plan;
  const change = (text: string): Promise<string> =>
    link.flow("change-plan", { plan: id, text }).then(() => "The planner is told");
  return (
    <div class="screen narrow">
      <header class="subject">
        <LinkButton look="quiet" icon="left" label="To the board" href={to("board")} />
        <div class="grows">
          <h1>{title}</h1>
          <Facts>
            <PlanBadge state={state} />
            {`Plan ${id}`}
            <a href={to(`session/${session}`)}>Its planner</a>
          </Facts>
        </div>
      </header>
      {state === "approved" && (
        <>
          <Callout tone="done" text="Its tasks are on the board.">
            <LinkButton href={to("board/graph")}>Watch them</LinkButton>
          </Callout>
          <Stalls stalls={model.live.overview.stalls.filter(({ kind }) => kind === "no-pool")} />
        </>
      )}
      {remark && <Callout text={plainText(remark)} />}
      {question && (
        <Section title="The planner asks">
          <div class="card asked">
            <Prose text={question.text} />
          </div>
        </Section>
      )}
      {state === "planning" ? <Transcript source={{ session }} isAgent /> : tasks.length > 0 && <Proposal {...plan} />}
      {!isDecided(plan) && (
        <div class="dock">
          <div class="verdict">
            <Composer
              draftKey={`plan ${id} ${session}`}
              label={question ? "Your answers" : "Ask the planner for changes"}
              verb="Send"
              send={change}
            />
            <Button run={() => askToDrop(plan)}>Drop</Button>
            {state === "proposed" && <Button hotkey="e" run={() => openPlanEditor(plan)}>Edit</Button>}
            {state === "proposed" && (
              <Button look="go" icon="check" hotkey="y" run={() => askToApprove(plan)}>Approve</Button>
            )}
          </div>
        </div>
      )}
    </div>
  );
}
