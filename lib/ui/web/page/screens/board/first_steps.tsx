import type { VNode } from "preact";
import { Button } from "../../parts/button.tsx";
import { Empty } from "../../parts/pieces.tsx";
import { openPlanForm } from "../plan/plan_forms.ts";
import { openAddForm } from "../task/task_forms.ts";

export function FirstSteps(): VNode {
  return (
    <Empty
      icon="plan"
      title="No tasks yet"
      text="Give a goal for an agent to break into tasks, add one yourself, or run `roost task import PLAN.md`."
    >
      <Button look="primary" icon="plan" hotkey="g" run={openPlanForm}>Plan a goal</Button>
      <Button icon="plus" hotkey="a" run={openAddForm}>Add a task</Button>
    </Empty>
  );
}
