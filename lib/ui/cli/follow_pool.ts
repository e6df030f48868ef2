import { followFeed } from "../../client/feed.ts";
import { onEndingSignal } from "../../platform/hang_up.ts";
import { isTerminal } from "../../platform/stdio.ts";
import { FOREVER_MS } from "../../protocol/duration.ts";
import { REVIEWS_MAX } from "../../protocol/gate.ts";
import type { PoolReport } from "../../protocol/ops/pools.ts";
import type { Task } from "../../protocol/shapes.ts";
import type { StallKind } from "../../protocol/stalls.ts";
import { LiveRegion } from "../text/live_region.ts";
import { isAllDone, poolProgress, poolSummary } from "../text/pool.ts";
import { poolNews } from "../text/pool_news.ts";
import { stallLines } from "../text/stalls.ts";
import type { Context } from "./context.ts";

/** The least time between two frames, and the most while the ages tick. */
const FRAME_MS = 80;
const TICK_MS = 1000;
const FAILURES_SHOWN = 10;
/** The reasons for waiting that the feed tells of as they begin. */
const IN_THE_NEWS: StallKind[] = ["paused", "limit", "question"];

/** Starts a pool in the foreground: shows its progress, stops it on Ctrl-C, and ends with a summary and an exit status. */
export async function followPool(context: Context<unknown>, start: () => Promise<PoolReport>): Promise<number> {
  const { client, json } = context;
  const region = new LiveRegion(!json && isTerminal(1));
  const { cursor } = await client.call("overview", {});
  const starting = start();
  let isStopping = false;
  let isOver = false;
  onEndingSignal(() => {
    // The daemon stops a pool whose owner is gone, so a second Ctrl-C need not wait.
    if (isStopping) process.exit(1);
    isStopping = true;
    starting.then(({ pool }) => client.call("pool-stop", { id: pool.id })).catch(() => {});
  });
  let status = await starting;
  const { id, board } = status.pool;
  const newsOf = poolNews(status);

  let frameTimer: ReturnType<typeof setTimeout> | undefined;
  let told: string[] = [];
  /** With no terminal to keep them on, each reason for waiting is printed once, when it begins. */
  const tellStalls = (): void => {
    const stalls = status.stalls.filter(({ kind }) => !IN_THE_NEWS.includes(kind));
    const keys = stalls.map(({ kind, task, session }) => `${kind} ${task} ${session}`);
    stalls.forEach((stall, index) => told.includes(keys[index]!) || region.print(stallLines(stall).join("\n")));
    told = keys;
  };
  const draw = (): Promise<void> => region.show(poolProgress(status, { isConnected: client.isConnected, isStopping }));
  const refreshSoon = (): void => {
    if (json) return;
    frameTimer ??= setTimeout(async () => {
      const fresh = client.isConnected && await client.call("pool", { id }).catch(() => undefined);
      if (isOver) return;
      status = fresh || status;
      frameTimer = undefined;
      if (!region.isLive && status.pool.state === "running") tellStalls();
      await draw();
    }, region.isLive ? FRAME_MS : TICK_MS);
  };
  const ticker = setInterval(refreshSoon, TICK_MS);
  followFeed(client, {
    after: cursor,
    onEntry(entry) {
      const news = !json && newsOf(entry);
      if (news) region.print(news);
      refreshSoon();
    },
  });
  // The pool stops when this command ends, so it must outlast a restart of the daemon, as for an upgrade.
  client.options.persistent = true;
  await draw();
  try {
    status = await client.call("pool", { id, waitMs: FOREVER_MS });
  } finally {
    client.options.persistent = false;
    isOver = true;
    clearInterval(ticker);
    clearTimeout(frameTimer);
    region.close();
  }
  const tasksIn = (state: "review" | "failed", limit: number): Promise<Task[]> =>
    client.call("task.list", { board, label: status.pool.label ?? undefined, brief: true, state: [state], limit })
      // A shutdown ends the pool and then the daemon, and the summary must still say how to go on.
      .then(({ tasks }) => tasks, (error) => error.code === "unreachable" ? [] : Promise.reject(error));
  const [reviews, failed] = await Promise.all([tasksIn("review", REVIEWS_MAX), tasksIn("failed", FAILURES_SHOWN)]);
  await context.print(status, () => poolSummary(status, reviews, failed));
  return isAllDone(status) || status.onlyReviewsRemain ? 0 : 1;
}
