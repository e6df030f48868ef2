import process from "node:process";
import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import { counted } from "../../../protocol/text.ts";
import { POOL_FLAGS, poolRequestFrom } from "../../app/pool_request.ts";
import { toggle } from "../../text/flags.ts";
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
];
