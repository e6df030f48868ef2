import type { planningOps } from "../../../protocol/ops/planning.ts";
import type { Task } from "../../../protocol/shapes.ts";
import { charsOf, toTask } from "../../board/task_row.ts";
import { proposedOn } from "../../concierge/approval.ts";
import { sessionTopic } from "../../fleet/sessions.ts";
import { planTopic } from "../../planning/plan_row.ts";
import { Page } from "../../store/page.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";
import { environmentIn } from "./launch.ts";
import { boardFor } from "./tasks.ts";

export function planningHandlers({ plans, tasks, moves }: Subjects): HandlersOf<typeof planningOps> {
  return {
    "plan-start": ({ goal, file, env, ...launch }, { actor }) => ({
      plan: plans.view(plans.start(actor, goal, file, launch, environmentIn({ env }))),
    }),

    plans(args, call) {
      const board = boardFor(tasks, call, args.board);
      return { plans: plans.open().filter((row) => row.board === board).map((row) => plans.outline(row)) };
    },

    plan({ plan: id, waitMs }) {
      const plan = plans.view(id);
      if (plan.state !== "planning") return { plan };
      return new Wait({ topics: [planTopic(id), sessionTopic(plan.session)], waitMs, empty: { plan } });
    },

    "plan-edit"({ plan, version, ...draft }, { actor }) {
      plans.edit(actor, plans.loadOpen(plan, version), draft);
      return { plan: plans.view(plan) };
    },

    "plan-change"({ plan, text, env, budgetUsd }, { actor }) {
      plans.change(actor, plans.loadOpen(plan), text, environmentIn({ env }), budgetUsd);
      return { plan: plans.view(plan) };
    },

    "plan-approve"({ plan, version }, { actor }) {
      plans.approve(actor, plans.loadOpen(plan, version));
      return { plan: plans.view(plan) };
    },

    "plan-drop"({ plan }, { actor }) {
      plans.drop(actor, plans.loadOpen(plan));
      return { plan: plans.view(plan) };
    },

    "approve-all"(args, call) {
      const page = new Page<Task>();
      const ids = proposedOn(tasks.store, boardFor(tasks, call, args.board), page.room + 1);
      for (const id of ids) {
        if (page.room === 0) break;
        moves.apply(tasks.load(id), { type: "approve", by: call.actor });
        const row = tasks.loadBrief(id);
        page.add(toTask(row), charsOf(row));
      }
      return { tasks: page.items, more: ids.length > page.items.length };
    },

    "planner-ask"({ questions }, { session }) {
      plans.ask(session!, questions);
      return {};
    },

    "planner-read": (_, { session }) => plans.read(session!),

    "planner-propose"(draft, { session }) {
      plans.propose(session!, draft);
      return { proposed: draft.tasks.length };
    },
  };
}
