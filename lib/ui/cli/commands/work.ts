import type { PoolReport } from "../../../protocol/ops/pools.ts";
import { counted } from "../../../protocol/text.ts";
import { poolRequestFrom } from "../../app/pool_request.ts";
import { withProject, WORK_FLAGS } from "../../app/project/work_flags.ts";
import { type Command, command } from "../command.ts";
import { followPool } from "../follow_pool.ts";
import { trustedProject } from "../trusted_project.ts";

export const commands: Command[] = [
  command({
    name: "work",
    summary: "Keep workers on the board until nothing more can run",
    takesCommand: true,
    flags: WORK_FLAGS,
    details:
      "CMD runs once for each task, with ROOST_TASK_ID and ROOST_TASK_TITLE set and the task's brief on stdin.\n" +
      "Exit 0 finishes the task, with the end of stdout as its result. The pool exits 0 if all is done,\n" +
      "or if only reviews and the tasks that wait on them remain; else 1. --setup and --merge imply --worktree.\n" +
      "The repository's roost.toml gives the flags that you leave out; `roost init` writes one.",
    example:
      "roost work -j 4 --sandbox -- claude -p --permission-mode acceptEdits --allowedTools Bash\nroost work -j 4 --agent codex --watch --detach\n" +
      'roost work -j 4 --agent pi --setup "npm ci" --verify "npm test" --merge',
    async run(context) {
      const asked = withProject(context, await trustedProject(context));
      const { detach } = asked.flags;
      const request = { ...await poolRequestFrom(asked), ownerPid: detach ? undefined : process.pid };
      const start = (): Promise<PoolReport> => context.client.call("pool-start", request);
      if (!detach) return followPool(context, start);
      const status = await start();
      const { id } = status.pool;
      const stray = status.stalls.find(({ kind }) => kind === "label");
      if (stray) context.remark(stray.text);
      await context.print(
        status,
        () => `Pool ${id} runs with ${counted(status.workers.length, "worker")}. \`roost pool stop ${id}\` stops it`,
      );
    },
  }),
];
