import process from "node:process";
import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import { counted, oneLine } from "../../../protocol/text.ts";
import { POOL_FLAGS, poolRequestFrom } from "../../app/pool_request.ts";
import { parseId, toggle } from "../../text/flags.ts";
import { renderTable } from "../../text/table.ts";
import { countsLine } from "../../text/tasks.ts";
import { age, dollars } from "../../text/text.ts";
import { type Command, command } from "../command.ts";
import { followPool } from "../follow_pool.ts";

export const commands: Command[] = [
  command({
    name: "work",
    summary: "Keep workers on the board until nothing more can run",
    takesCommand: true,
    flags: { ...POOL_FLAGS, detach: toggle("Return at once and leave the pool running") },
    details:
      "CMD runs once for each task, with ROOST_TASK_ID and ROOST_TASK_TITLE set and the task's brief on stdin.\n" +
      "Exit 0 finishes the task, with the end of stdout as its result. The pool exits 0 if all is done,\n" +
      "or if only reviews and the tasks that wait on them remain; else 1. --setup and --merge imply --worktree.",
    example:
      "roost work -j 4 -- claude -p --permission-mode acceptEdits\nroost work -j 4 --agent codex --watch --detach\n" +
      'roost work -j 4 --agent pi --setup "npm ci" --verify "npm test" --merge',
    async run(context) {
      const { detach } = context.flags;
      const request = { ...await poolRequestFrom(context), ownerPid: detach ? undefined : process.pid };
      const start = (): Promise<PoolStatus> => context.client.call("pool-start", request);
      if (!detach) return followPool(context, start);
      const status = await start();
      const { id } = status.pool;
      await context.print(
        status,
        () => `Pool ${id} runs with ${counted(status.workers.length, "worker")}. \`roost pool stop ${id}\` stops it`,
      );
    },
  }),
  command({
    name: "pool list",
    summary: "List the pools that are running",
    example: "roost pool list",
    async run(context) {
      const { pools } = await context.client.call("pools", {});
      await context.print(
        pools,
        () =>
          pools.length === 0 ? "No pool is running. Start one with `roost work`" : renderTable(pools, [
            { title: "ID", text: ({ pool }) => String(pool.id) },
            { title: "STATE", text: ({ pool }) => pool.paused ? `paused: ${pool.paused}` : pool.state, flexible: true },
            { title: "BUSY", text: ({ workers }) => `${workers.filter(({ job }) => job).length}/${workers.length}` },
            { title: "AGE", text: ({ pool }) => age(pool.startedAt) },
            { title: "COST", text: ({ pool }) => pool.costUsd ? dollars(pool.costUsd) : "" },
            { title: "LABEL", text: ({ pool }) => pool.label ?? "" },
            { title: "TASKS", text: ({ counts }) => countsLine(counts), flexible: true },
            { title: "BOARD", text: ({ pool }) => pool.board || "default", flexible: true },
          ]),
      );
    },
  }),
  command({
    name: "pool pause",
    summary: "Have a pool take no more tasks for now; attempts under way go on",
    positionals: "ID",
    example: "roost pool pause 1",
    async run(context) {
      const status = await context.client.call("pool-pause", { id: parseId(context.args[0]) });
      const { id } = status.pool;
      await context.print(status, () => `Pool ${id} is paused. \`roost pool resume ${id}\` lets it go on`);
    },
  }),
  command({
    name: "pool resume",
    summary: "Have a paused pool take tasks again",
    positionals: "ID",
    example: "roost pool resume 1",
    async run(context) {
      const status = await context.client.call("pool-resume", { id: parseId(context.args[0]) });
      await context.print(
        status,
        () => oneLine(`Pool ${status.pool.id} goes on: ${countsLine(status.counts) || "no tasks"}`),
      );
    },
  }),
  command({
    name: "pool stop",
    summary: "Stop a pool's workers and reopen their tasks",
    positionals: "ID",
    example: "roost pool stop 1",
    async run(context) {
      const id = parseId(context.args[0]);
      await context.client.call("pool-stop", { id });
      const status = await context.client.call("pool", { id, waitMs: 60_000 });
      await context.print(
        status,
        () => oneLine(`Pool ${id} is ${status.pool.state}: ${countsLine(status.counts) || "no tasks"}`),
      );
    },
  }),
];
