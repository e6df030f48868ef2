import { currentEnvironment } from "../../platform/environment.ts";
import { runInForeground } from "../../platform/foreground.ts";
import { isTerminal, writeAll } from "../../platform/stdio.ts";
import { FOREVER_MS } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import { isDecided, type ProposedPlan } from "../../protocol/planning.ts";
import { plainText } from "../../protocol/text.ts";
import { changeRequest, editPlan } from "../app/planning/plan_flow.ts";
import { planCommands, planOutcome, planText } from "../plans/proposal_text.ts";
import type { Context } from "./context.ts";
import { readAnswer } from "./read_answer.ts";

const NO_PREFERENCE = "Decide by yourself";

/** Prints the plan with the commands that take it further. */
export function printPlan(context: Context<unknown>, plan: ProposedPlan): Promise<void> {
  return context.print(plan, async () => `${await planText(plan, "end")}\n\n${planCommands(plan)}`.trimEnd());
}

export function editHere({ client }: Context<unknown>, plan: ProposedPlan): Promise<ProposedPlan> {
  return editPlan(
    client,
    plan,
    (command) => runInForeground(command, { cwd: process.cwd(), env: currentEnvironment() }),
  );
}

/** Waits until the planner needs the user. On a terminal it then asks them, until they have decided or leave. */
export async function followPlan(context: Context<unknown>, plan: ProposedPlan): Promise<number> {
  const { client, json } = context;
  const { id } = plan;
  client.options.persistent = true;
  for (let current: ProposedPlan | undefined = plan; current; current = await takeFurther(context, plan)) {
    plan = current;
    if (plan.state === "planning") {
      context.remark(
        `Plan ${id} is being written; \`roost logs ${plan.session} -f\` shows the planner at work.\n` +
          `If you leave, it goes on, and \`roost plan resume ${id}\` comes back`,
      );
      ({ plan } = await client.call("plan", { plan: id, waitMs: FOREVER_MS }));
    }
    if (isDecided(plan)) return await context.print(plan, () => planOutcome(plan)).then(() => 0);
    if (json || !([0, 1, 2] as const).every(isTerminal)) {
      return await printPlan(context, plan).then(() => exitStatusOf(plan));
    }
    writeAll(1, `\n${await planText(plan, "end")}\n\n`);
  }
  writeAll(1, `Plan ${id} waits in the inbox.\n${planCommands(plan)}\n`);
  return exitStatusOf(plan);
}

/** A planner that was asked for a plan or a change, and gave none, has failed. */
function exitStatusOf({ remark }: ProposedPlan): number {
  return remark === null ? 0 : 1;
}

/** Asks what to do with the plan, and does it. Undefined if the user leaves that for later. */
async function takeFurther(context: Context<unknown>, plan: ProposedPlan): Promise<ProposedPlan | undefined> {
  const { client } = context;
  const { id, version, state } = plan;
  const tell = async (text: string): Promise<ProposedPlan> =>
    (await client.call("plan-change", changeRequest(id, text))).plan;
  const ask = async (): Promise<ProposedPlan | "again" | undefined> => {
    if (state === "asking") {
      const answer = await readAnswer("Your answer, or nothing to let it decide: ");
      return answer === undefined ? undefined : tell(answer || NO_PREFERENCE);
    }
    const offered = [...state === "proposed" ? ["approve", "edit"] : [], "change", "drop", "later"];
    const typed = await readAnswer(`${offered.map((word) => `[${word[0]}]${word.slice(1)}`).join(", ")}? `) ?? "later";
    switch (offered.find((word) => typed !== "" && word.startsWith(typed.toLowerCase()))) {
      case "approve":
        return (await client.call("plan-approve", { plan: id, version })).plan;
      case "edit":
        return editHere(context, plan);
      case "change": {
        const text = await readAnswer("What should change? ");
        return text ? tell(text) : "again";
      }
      case "drop":
        if (!/^y(es)?$/i.test(await readAnswer(`Drop plan ${id}? [y/N] `) ?? "")) return "again";
        return (await client.call("plan-drop", { plan: id })).plan;
      case "later":
        return undefined;
      default:
        return "again";
    }
  };
  while (true) {
    const next = await ask().catch(async (error) => {
      if (!(error instanceof RoostError)) throw error;
      context.remark(plainText(error.message));
      const { plan: current } = await client.call("plan", { plan: id });
      return current.version === version && current.state === state ? "again" as const : current;
    });
    if (next !== "again") return next;
  }
}
