/** `deno task eval` scores the planner's and the reviewer's prompts with a real agent, at the user's cost. */
import { parseArgs } from "node:util";
import { messageOf } from "../../lib/protocol/errors.ts";
import type { AgentChoice } from "../../lib/protocol/launch.ts";
import { excerpt } from "../../lib/protocol/text.ts";
import { CHANGES } from "./changes.ts";
import { GOALS } from "./goals.ts";
import { totalsOf } from "./score.ts";
import { type Outcome, Trial } from "./trial.ts";

const CASES = [
  ...GOALS.map((goal) => ({ name: goal.name, group: "goals", run: (trial: Trial) => trial.plan(goal) })),
  ...CHANGES.map((change) => ({ name: change.name, group: "changes", run: (trial: Trial) => trial.review(change) })),
];
const USAGE = `Usage: deno task eval --agent NAME [--model M] [--json] [goals | changes | CASE]…
The cases: ${CASES.map(({ name }) => name).join(", ")}`;

interface Wish {
  agent: AgentChoice;
  isJson: boolean;
  cases: typeof CASES;
}

/** `costUsd` is null if the agent tells no price. */
type Result = Outcome & { tokens: number; costUsd: number | null };

function readWish(args: string[]): Wish {
  const options = { agent: { type: "string" }, model: { type: "string" }, json: { type: "boolean" } } as const;
  const { values: { agent, model, json = false }, positionals } = parseArgs({ args, options, allowPositionals: true });
  const unknown = positionals.find((word) => !CASES.some(({ name, group }) => word === name || word === group));
  if (unknown !== undefined) throw new Error(`There is no case "${unknown}"`);
  if (!agent) throw new Error("Name the agent to score. It runs on your key or login, once for each case");
  const cases = CASES.filter(({ name, group }) =>
    positionals.length === 0 || positionals.includes(name) || positionals.includes(group)
  );
  return { agent: { name: agent, model }, isJson: json, cases };
}

async function runCase(agent: AgentChoice, { run }: typeof CASES[number]): Promise<Result> {
  const trial = new Trial(agent);
  try {
    await trial.prepare();
    const outcome = await run(trial);
    const { tokens, costUsd } = await trial.spent();
    return { ...outcome, tokens, costUsd };
  } finally {
    await trial.close();
  }
}

function lineOf({ name, kind, checks, failure }: Result): string {
  const missed = Object.keys(checks).filter((check) => !checks[check]);
  const why = failure === null ? `missed: ${missed.join("; ")}` : `no answer: ${excerpt(failure, 200)}`;
  return `${name.padEnd(20)}${kind.padEnd(8)}${missed.length === 0 ? "ok" : why}`;
}

/** Resolves to 1 if some case had no answer, since the totals then say little about the prompts. */
async function evaluate({ agent, isJson, cases }: Wish): Promise<number> {
  const results: Result[] = [];
  for (const one of cases) {
    results.push(await runCase(agent, one));
    (isJson ? console.error : console.log)(lineOf(results.at(-1)!));
  }
  const totals = totalsOf(results);
  const sum = (field: "tokens" | "costUsd"): number => results.reduce((total, one) => total + (one[field] ?? 0), 0);
  const price = results.some(({ costUsd }) => costUsd === null) ? "an unknown price" : `$${sum("costUsd").toFixed(2)}`;
  const lines = Object.entries(totals).map(([name, { passed, of }]) => `${name}: ${passed} of ${of}`);
  console.log(
    isJson
      ? JSON.stringify({ agent, results, totals }, null, 2)
      : ["", ...lines, `${sum("tokens")} tokens, at ${price}. The cases are model-labelled.`].join("\n"),
  );
  return results.some(({ failure }) => failure !== null) ? 1 : 0;
}

function main(args: string[]): Promise<number> | number {
  try {
    return evaluate(readWish(args)).catch((error) => {
      console.error(messageOf(error));
      return 1;
    });
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    return 2;
  }
}

process.exitCode = await main(process.argv.slice(2));
