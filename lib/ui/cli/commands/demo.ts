import process from "node:process";
import { writeAll } from "../../../platform/stdio.ts";
import { bold, dim } from "../../text/style.ts";
import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Import an example plan and work it with four workers, in a temporary home",
    details: "It needs no model and no key, and leaves nothing behind.",
    example: "roost demo",
    async run({ json }) {
      const { spawn } = await import("node:child_process");
      const { writeFileSync } = await import("node:fs");
      const { selfCommand } = await import("../../../platform/self.ts");
      const { ScratchHome } = await import("../../../platform/scratch_home.ts");
      const { DEMO_PLAN, DEMO_WORKER } = await import("../demo_plan.ts");

      const scratch = new ScratchHome();
      const { cwd, env } = scratch;
      const say = (text: string): void => void (json || writeAll(1, text));
      const roost = (line: string, isShown: boolean = !json): Promise<number> => {
        say(`\n${dim("$")} ${bold(`roost ${line}`)}\n`);
        const [program, ...args] = selfCommand(...line.split(" "));
        const child = spawn(program, args, { cwd, env, stdio: ["ignore", isShown ? "inherit" : "ignore", "inherit"] });
        return new Promise((resolve, reject) => child.on("error", reject).on("exit", (code) => resolve(code ?? 1)));
      };
      // Ctrl-C reaches `roost work` too, which ends in its own time.
      process.on("SIGINT", () => {});
      try {
        writeFileSync(`${cwd}/plan.md`, DEMO_PLAN);
        writeFileSync(`${cwd}/worker.awk`, DEMO_WORKER);
        say(`${dim("$")} ${bold("cat plan.md")}\n${DEMO_PLAN}`);
        const status = await roost("task import plan.md") || await roost("work -j 4 -- awk -f worker.awk") ||
          await roost(json ? "task show 1 --json" : "task show 1", true);
        if (status === 0) {
          say(
            `\nNext, in your own repository: ${bold("roost task import PLAN.md && roost work -j 4 --agent claude")}\n`,
          );
        }
        return status;
      } finally {
        await scratch.close();
      }
    },
  }),
];
