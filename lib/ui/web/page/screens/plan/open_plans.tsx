import type { VNode } from "preact";
import type { PlanningState } from "../../../../../protocol/planning.ts";
import { useQuery } from "../../model/hooks.ts";
import { link, model } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { Icon } from "../../parts/icon.tsx";

const STATES: Record<PlanningState, [words: string, tone: string]> = {
  planning: ["Being written", "claimed"],
  asking: ["Has questions", "waiting"],
  proposed: ["Awaits your approval", "review"],
  stalled: ["Stalled", "failed"],
  approved: ["Approved", "done"],
  dropped: ["Dropped", "dropped"],
};

export function PlanBadge({ state }: { state: PlanningState }): VNode {
  const [words, tone] = STATES[state];
  return (
    <span class={`badge ${tone}`}>
      <i class="dot" />
      {words}
    </span>
  );
}

export function OpenPlans(): VNode | null {
  const { value } = useQuery(
    () => link.call("plans", { board: model.board }),
    ({ kind }) => kind === "plan" || kind === "question",
  );
  if (!value?.plans.length) return null;
  return (
    <nav class="card rows" aria-label="Open plans">
      {value.plans.map(({ id, title, state }) => (
        <a key={id} class="row" href={to(`plan/${id}`)} data-item>
          <Icon name="plan" />
          <span class="grows one-line">{title}</span>
          <PlanBadge state={state} />
        </a>
      ))}
    </nav>
  );
}
