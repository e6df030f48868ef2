import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { PHASES } from "../../../../../protocol/shapes.ts";
import { totalOf } from "../../../../text/facts.ts";
import { useModule } from "../../model/hooks.ts";
import { model } from "../../model/model.ts";
import { amend, to } from "../../model/route.ts";
import { Button, Tabs } from "../../parts/button.tsx";
import { Icon } from "../../parts/icon.tsx";
import { grouped, Heading, Pending } from "../../parts/pieces.tsx";
import { OpenPlans } from "../plan/open_plans.tsx";
import { openPlanForm } from "../plan/plan_forms.ts";
import { openAddForm } from "../task/task_forms.ts";
import { Columns } from "./columns.tsx";
import { FirstSteps } from "./first_steps.tsx";

const loadGraph = () => import("./graph.tsx");
const TYPING_MS = 120;

function LazyGraph({ filter }: { filter: string }): VNode {
  const module = useModule(loadGraph);
  return module.value ? <module.value.Graph filter={filter} /> : <Pending {...module} />;
}

/** The address follows what is typed once the typing rests, since browsers limit how often it may change. */
function FilterField({ filter }: { filter: string }): VNode {
  const [typed, setTyped] = useState<string | undefined>(undefined);
  useLayoutEffect(() => {
    if (typed === filter) setTyped(undefined);
    if (typed === undefined || typed === filter) return;
    const timer = setTimeout(() => amend({ filter: typed || undefined }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, filter]);
  return (
    <label class="search grows">
      <Icon name="search" />
      <input
        type="search"
        value={typed ?? filter}
        aria-label="Filter"
        aria-keyshortcuts="/"
        autocapitalize="off"
        placeholder="Title, #7, is:failed or label:api"
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
    </label>
  );
}

export function BoardScreen({ isGraph, filter }: { isGraph: boolean; filter: string }): VNode {
  const { tasks } = model.live.overview;
  const isEmpty = PHASES.every((phase) => tasks[phase] === 0);
  const kept = { filter: filter || undefined };
  const tabs = [
    { text: "Columns", href: to("board", kept), isCurrent: !isGraph },
    { text: "Graph", href: to("board/graph", kept), isCurrent: isGraph },
  ];
  return (
    <div class="screen">
      <Heading title="Board" note={isEmpty ? undefined : `${grouped(tasks.done)} of ${grouped(totalOf(tasks))} done`}>
        {!isEmpty && (
          <>
            <Button icon="plan" hotkey="g" run={openPlanForm}>Plan a goal</Button>
            <Button look="primary" icon="plus" hotkey="a" run={openAddForm}>Add a task</Button>
          </>
        )}
      </Heading>
      <OpenPlans />
      {isEmpty ? <FirstSteps /> : (
        <>
          <div class="toolbar">
            <Tabs label="Views of the board" tabs={tabs} />
            <FilterField filter={filter} />
          </div>
          {isGraph ? <LazyGraph filter={filter} /> : <Columns filter={filter} />}
        </>
      )}
    </div>
  );
}
