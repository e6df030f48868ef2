/** `deno task bench [PART…] [--quick]` prints Markdown, and exits 1 if a target was missed. */
import { messageOf } from "../../lib/protocol/errors.ts";
import { Bench } from "./bench.ts";
import { markdownHead, markdownRow } from "./figures.ts";
import { describeMachine } from "./machine.ts";
import { BULLMQ } from "./peers/bullmq.ts";
import { PLAN_RUNNERS } from "./peers/plan_runners.ts";
import { PUEUE } from "./peers/pueue.ts";
import { cli, scale } from "./rows/cli.ts";
import { memory, restart } from "./rows/daemon.ts";
import { hosts } from "./rows/hosts.ts";
import { merge, overhead, plans } from "./rows/plans.ts";
import { throughput } from "./rows/throughput.ts";
import { wake } from "./rows/wake.ts";
import { web } from "./rows/web.ts";
import { work } from "./rows/work.ts";
import { features } from "./shapes/features.ts";
import { hub } from "./shapes/hub_table.ts";
import { landings } from "./shapes/landings.ts";
import { shapes } from "./shapes/shapes.ts";
import type { Verdict } from "./verdict.ts";

/** The table of targets, which runs unless parts are named. `memory` weighs the daemon that `restart` kills. */
const ROWS: Record<string, (bench: Bench) => AsyncGenerator<Verdict>> = {
  merge,
  plans,
  overhead,
  hosts,
  throughput,
  cli,
  work,
  wake,
  scale,
  memory,
  restart,
  web,
};

/** Parts that have no target and print tables of their own. They run only when named. */
const SURVEYS: Record<string, (bench: Bench) => AsyncGenerator<string>> = { shapes, features, landings, hub };

/** Resolves to whether no target was missed. */
async function printTable(bench: Bench, names: string[]): Promise<boolean> {
  for (const peer of [...PLAN_RUNNERS, BULLMQ, PUEUE]) {
    console.log(`- ${peer.version() ?? `${peer.name} is not installed. Run \`${peer.install}\``}`);
  }
  console.log(`\n${markdownHead(["Work", "roost", "Beside", "Ratio", "Target", "Result"])}`);
  let holds = true;
  for (const name of names) {
    for await (const { work, roost, beside, ratio, target, result } of ROWS[name]!(bench)) {
      console.log(markdownRow([work, roost, beside, ratio, target, result]));
      holds &&= result !== "**miss**";
    }
    await bench.endPart();
  }
  return holds;
}

async function main(args: string[]): Promise<number> {
  const named = args.filter((arg) => arg !== "--quick");
  const parts = [...Object.keys(ROWS), ...Object.keys(SURVEYS)];
  const unknown = named.find((name) => !parts.includes(name));
  if (unknown) {
    console.error(`There is no part "${unknown}". Usage: deno task bench [${parts.join("|")}]… [--quick]`);
    return 2;
  }
  const bench = new Bench(args.includes("--quick"));
  try {
    console.log(await describeMachine());
    if (bench.isQuick) console.log("- A quick run: the sizes are not those that the targets are set for");
    const rows = Object.keys(ROWS).filter((name) => named.length === 0 || named.includes(name));
    const holds = rows.length === 0 || await printTable(bench, rows);
    for (const name of named.filter((name) => name in SURVEYS)) {
      for await (const table of SURVEYS[name]!(bench)) console.log(`\n${table}`);
    }
    return holds ? 0 : 1;
  } catch (error) {
    console.error(`The benchmark failed: ${messageOf(error)}`);
    return 1;
  } finally {
    await bench.close();
  }
}

process.exit(await main(process.argv.slice(2)));
