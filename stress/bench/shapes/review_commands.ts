import type { Bench } from "../bench.ts";
import { figure } from "../figures.ts";
import { Survey } from "./survey.ts";

/** A task's way from a new worktree to the base, for a small change and a large one. */
export async function reviewTable(bench: Bench): Promise<string> {
  const survey = new Survey("Command");
  for (const files of [1, bench.size(2000, 20)]) {
    survey.beginShape(`Files changed: ${figure(files)}`);
    const rig = await bench.roost();
    rig.commitNothing();
    const SCRIPT = `for n in $(seq ${files}); do echo "$ROOST_TASK_ATTEMPT $n" > "$ROOST_TASK_ID-$n.txt"; done`;
    await survey.repeat(async () => {
      const { task: { id: ID } } = await rig.client.call("task.add", { title: "Change files", board: rig.cwd });
      const run = (line: string): void => survey.command(rig, line, { ID, SCRIPT, LINE: `${ID}-1.txt:1:A remark` });
      ["work --worktree -- sh -c SCRIPT", "task diff ID", "task diff ID --stat", "task back ID NOTE --comment LINE"]
        .forEach(run);
      rig.roost("work", "--worktree", "--", "sh", "-c", SCRIPT);
      ["task diff ID --since", "task take ID", "task submit ID", "task merge ID", "task clean"].forEach(run);
    });
    await bench.endPart();
  }
  return survey.table();
}
