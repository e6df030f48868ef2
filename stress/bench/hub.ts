/** `deno run -A stress/bench/hub.ts [--quick]` measures the built hub on a pseudo-terminal. It needs python3. */
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { delay } from "../../lib/platform/delay.ts";
import { usageOf } from "../../lib/platform/process_usage.ts";
import { figure, markdownHead, markdownRow, median, percentile } from "./figures.ts";
import { PseudoTerminal } from "./pseudo_terminal.ts";
import { BINARY, RoostRig } from "./roost_rig.ts";

const EVENTS_PER_SECOND = 10_000;
const FLOOD_STEP_MS = 10;
/** A quick typist's pace. */
const KEY_PAUSE_MS = 30;
/** For python to start, and for a hub to come to rest. */
const SETTLE_MS = 300;
const LINUX_TICK_MS = 10;

export interface HubFigures {
  tasks: number;
  sessions: number;
  /** From the fork until the whole first frame, with its data, has arrived. The median. */
  firstFrameMs: number;
  /** From writing a key until the frame with the moved selection has arrived. */
  keyMedianMs: number;
  keyP95Ms: number;
  /** Undefined where the system does not tell. */
  idleCpuPercent: number | undefined;
  residentMegabytes: number;
  /** What the daemon took of the {@link EVENTS_PER_SECOND} that it was offered. */
  floodEventsPerSecond: number;
  floodKeyMedianMs: number;
  floodKeyP95Ms: number;
  /** From the last change's acknowledgement until the header counts it. */
  floodCatchUpMs: number;
}

/** The sessions are peers, which cost the hub what any session does and need no keeper each. */
async function addSessions(rig: RoostRig, count: number): Promise<void> {
  const pid = spawn("sleep", ["3600"], { env: rig.env, stdio: "ignore" }).pid!;
  for (let index = 1; index <= count; index++) {
    const client = rig.connect();
    const { id, token } = await client.call("peer_register", { name: `agent-${index}`, pid, cwd: rig.cwd });
    await client.call("report", { session: id, token, state: "working", summary: `Editing part ${index} of the plan` });
    await client.call("task.next", {});
  }
}

export async function openHub(
  { cwd, env }: RoostRig,
  firstFrame: RegExp = /agent-1 [^]*Make part 1 [^]*q quit/,
): Promise<{ terminal: PseudoTerminal; ms: number }> {
  const terminal = new PseudoTerminal([BINARY, "hub"], { cwd, env: { ...env, NO_COLOR: "" }, columns: 160, rows: 48 });
  await delay(SETTLE_MS);
  const startedAt = performance.now();
  await terminal.start().shows(firstFrame);
  return { terminal, ms: terminal.outputAt - startedAt };
}

/** Moves the selection down and up, in the sessions and on the board, for as long as `goesOn` says. */
async function timeKeys(terminal: PseudoTerminal, goesOn: (count: number) => boolean): Promise<number[]> {
  const selected = (text: string): string | undefined => /▸.{30}/.exec(text)?.[0];
  const samples: number[] = [];
  while (goesOn(samples.length)) {
    for (const key of "BjjjjkkkkSjjjjkkkk") {
      const before = selected(terminal.text);
      const startedAt = performance.now();
      terminal.type(key);
      await terminal.shows((text) => selected(text) !== before);
      samples.push(terminal.outputAt - startedAt);
      await delay(KEY_PAUSE_MS);
    }
  }
  return samples;
}

async function idleCpuPercent(pid: number, forMs: number): Promise<number | undefined> {
  if (process.platform !== "linux") return undefined;
  const cpuMs = (): number => {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "latin1").split(") ")[1]!.split(" ").slice(11, 13);
    return (Number(user) + Number(system)) * LINUX_TICK_MS;
  };
  const before = cpuMs();
  await delay(forMs);
  return 100 * (cpuMs() - before) / forMs;
}

/** Adds `count` tasks at the flood's rate. Resolves to the rate that was reached. */
async function flood({ client, cwd: board }: RoostRig, count: number): Promise<number> {
  const startedAt = performance.now();
  const calls: Promise<unknown>[] = [];
  while (calls.length < count) {
    const due = Math.min(count, (performance.now() - startedAt + FLOOD_STEP_MS) * EVENTS_PER_SECOND / 1000);
    while (calls.length < due) calls.push(client.call("task.add", { title: `Flood ${calls.length}`, board }));
    await delay(FLOOD_STEP_MS);
  }
  await Promise.all(calls);
  return count * 1000 / (performance.now() - startedAt);
}

/** @param isQuick Small sizes and few rounds, to try the benchmark itself. */
export async function measureHub(isQuick: boolean = false): Promise<HubFigures> {
  const [tasks, sessions, starts, seconds] = isQuick ? [2000, 20, 2, 1] : [100_000, 200, 9, 5];
  const rig = new RoostRig();
  try {
    await rig.seed(tasks);
    await addSessions(rig, sessions);
    const firstFrames: number[] = [];
    while (firstFrames.length < starts) {
      const { terminal, ms } = await openHub(rig);
      firstFrames.push(ms);
      terminal.type("q");
      await terminal.ended;
    }

    const { terminal } = await openHub(rig);
    const keys = await timeKeys(terminal, (count) => count < 30 * seconds);
    await delay(seconds * 1000);
    const idle = await idleCpuPercent(terminal.pid, 2 * seconds * 1000);
    const residentMegabytes = usageOf(terminal.pid)!.residentBytes / 1e6;

    const added = seconds * EVENTS_PER_SECOND;
    let floodEndedAt: number | undefined;
    const [floodKeys, [floodEventsPerSecond, floodCatchUpMs]] = await Promise.all([
      timeKeys(terminal, () => floodEndedAt === undefined),
      flood(rig, added).finally(() => floodEndedAt = performance.now()).then(async (rate) => {
        await terminal.shows(`/${figure(tasks + added)} done`);
        return [rate, Math.max(0, terminal.outputAt - floodEndedAt!)] as const;
      }),
    ]);
    return {
      tasks,
      sessions,
      firstFrameMs: median(firstFrames),
      keyMedianMs: median(keys),
      keyP95Ms: percentile(keys, 0.95),
      idleCpuPercent: idle,
      residentMegabytes,
      floodEventsPerSecond,
      floodKeyMedianMs: median(floodKeys),
      floodKeyP95Ms: percentile(floodKeys, 0.95),
      floodCatchUpMs,
    };
  } finally {
    await rig.close();
  }
}

if (import.meta.main) {
  const figures = Object.entries(await measureHub(process.argv.includes("--quick")));
  const rows = figures.map(([name, value]) => markdownRow([name, value === undefined ? "" : figure(value)]));
  console.log([markdownHead(["Figure", "Value"]), ...rows].join("\n"));
}
