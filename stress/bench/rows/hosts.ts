/** Workers on other hosts. The hosts are this very machine, so they share its cores with the daemon. */
import { writeFileSync } from "node:fs";
import { delay } from "../../../lib/platform/delay.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, figure, percentile } from "../figures.ts";
import { eventually } from "../rig.ts";
import { BINARY } from "../roost_rig.ts";
import { giveSshHost, hasSshdFor, ROUND_TRIP_MS } from "../ssh_host.ts";
import { under, type Verdict } from "../verdict.ts";
import { timeChain } from "./plans.ts";

/** How long each of the many workers takes over a task, on average. */
const TASK_SECONDS = 20;
const CALL_PAUSE_MS = 10;

export async function* hosts(bench: Bench): AsyncGenerator<Verdict> {
  const work = `Claim to merged over SSH, ${ROUND_TRIP_MS} ms of round trip`;
  if (hasSshdFor(work)) {
    yield under(1000, { work, value: await timeChain(bench, 10, ["--host", "far"], "", giveSshHost), unit: "ms" });
  }
  yield await manyWorkers(bench);
}

/** How long a `task` call takes while every worker takes, reports and finishes tasks. */
async function manyWorkers(bench: Bench): Promise<Verdict> {
  const [links, each, seconds] = [bench.size(20, 2), bench.size(25, 3), bench.size(TASK_SECONDS, 2)];
  const workers = links * each;
  const rig = await bench.roost();
  const { client, cwd: board } = rig;
  const names = Array.from({ length: links }, (_, index) => `host-${index + 1}`);
  const hosts = Object.fromEntries(
    names.map((name) => [name, { command: ["sh"], folder: `${rig.folder}/far`, roost: BINARY }]),
  );
  writeFileSync(rig.home.config, JSON.stringify({ hosts, maxSessions: 1000 }));
  const script = `sleep $((${
    seconds / 2
  } + ROOST_TASK_ID % ${seconds})); echo Half; roost task note $ROOST_TASK_ID Half`;
  const flags = [
    ...names.flatMap((name) => ["--host", name]),
    "-j",
    String(each),
    "--no-worktree",
    "--watch",
    "--detach",
  ];
  rig.roost("work", ...flags, "--label", "far", "--", "sh", "-c", script);
  const status = () => client.call("pool", { id: 1 });
  bench.progress(`Starting ${workers} workers`);
  await rig.seed(workers * 20, () => ({ labels: ["far"] }));
  await eventually("the pool is in full swing", async () => {
    const { workers: live, counts } = await status();
    return live.filter(({ job }) => job).length >= workers * 0.95 && counts.done >= workers;
  }, 1000);

  const times: number[] = [];
  const [doneBefore, startedAt] = [(await status()).counts.done, performance.now()];
  while (performance.now() - startedAt < seconds * 1500) {
    times.push(await elapsedMs(() => client.call("task.add", { title: "One more", board })));
    await delay(CALL_PAUSE_MS);
  }
  const { counts, workers: live } = await status();
  if (live.length < workers || counts.failed > 0) throw new Error("Workers or tasks failed on the hosts");
  const rate = figure((counts.done - doneBefore) / (performance.now() - startedAt) * 1000);
  const work = `A \`task\` call beside ${workers} far workers on ${links} links, ${rate} tasks a second, p95`;
  return under(50, { work, value: percentile(times, 0.95), unit: "ms" });
}
