import { isBudgetSpent, nextBudgetUsd } from "../../../../../protocol/pool_resume.ts";
import type { Pool } from "../../../../../protocol/shapes.ts";
import { counted } from "../../../../../protocol/text.ts";
import { canResume } from "../../../../app/offers.ts";
import { poolTerms } from "../../../../text/facts.ts";
import { dollars } from "../../../../text/text.ts";
import type { PoolChanges } from "../../../wire.ts";
import { link } from "../../model/model.ts";
import { openForm } from "../../parts/dialog.tsx";

export async function setPool(changes: PoolChanges): Promise<string> {
  const { pool } = await link.flow("set-pool", changes);
  return `Pool ${pool.id} has ${poolTerms(pool)}`;
}

async function resume(changes: PoolChanges): Promise<string> {
  const { pool: { id, paused } } = await link.flow("resume-pool", changes);
  return paused ? `Pool ${id} still waits: ${paused}` : `Pool ${id} goes on`;
}

export function openBudgetForm(pool: Pool, resumes: boolean = false): void {
  openForm({
    title: resumes ? `Resume pool ${pool.id}` : `The budget of pool ${pool.id}`,
    intro: `It has spent ${dollars(pool.costUsd)}, which its budget counts. No attempt is ended.`,
    verb: resumes ? "Resume" : "Save",
    fields: [{
      name: "budget",
      label: "Budget",
      value: String((resumes ? nextBudgetUsd(pool) : pool.budgetUsd) ?? ""),
      hint: "In USD. Leave it empty for none",
    }],
    submit: ({ budget }) => (resumes ? resume : setPool)({ pool, budget: budget.trim() }),
  });
}

/** Bringing back an ended pool starts processes that the user may have forgotten, so it says what they run. */
export async function askToResume(id: number): Promise<unknown> {
  const pool = (await link.call("pools", { ended: true })).pools.find(({ pool }) => pool.id === id)?.pool;
  if (!pool) throw new Error(`A later pool has replaced pool ${id}`);
  if (!canResume(pool)) return `Pool ${id} is running`;
  if (isBudgetSpent(pool)) return openBudgetForm(pool, true);
  if (pool.state === "running") return await resume({ pool });
  openForm({
    title: `Start pool ${id} again?`,
    intro: `It has ${counted(pool.size, "worker")}, which run:`,
    exhibit: <pre class="exhibit">{pool.runs}</pre>,
    verb: "Resume",
    submit: () => resume({ pool }),
  });
}

export function askToStop({ id }: Pool): void {
  openForm({
    title: `Stop every worker of pool ${id}?`,
    intro: "Their tasks reopen, with the work done so far.",
    verb: "Stop",
    look: "danger",
    submit: () => link.call("pool-stop", { id }).then(() => `Stopping pool ${id}`),
  });
}
