import { renameSync, rmSync } from "node:fs";
import type { RoostRig } from "../roost_rig.ts";
import type { Survey } from "./survey.ts";

const READS = [
  "task list",
  "task list --json",
  "task list --label rare",
  "task list --state ready --limit 10",
  "task list --state blocked --limit 10",
  "task list --state done --limit 10",
  "task list --label common --state blocked --limit 10",
  "task list --search rarity",
  "task list --all --limit 10",
  "task show FIRST",
  "task show LAST",
  "task graph",
  "task graph --mermaid",
  "task graph LAST",
  "status",
  "inbox",
  "events",
  "events --json",
  "doctor",
];

/** Each group leaves the tasks in the states that it found them in. */
const CHANGES = [
  ["task next", "task release FIRST", "task claim FIRST", "task done FIRST", "task wait FIRST", "task reopen FIRST"],
  ["task next --label rare", "task fail RARE", "task reopen RARE"],
  ["task drop FIRST", "task reopen FIRST"],
  ["task note FIRST TEXT", "task edit FIRST --title TEXT"],
  // The search for a loop has the whole board to go through, from either end.
  ["task edit FIRST --add-after RARE", "task edit FIRST --remove-after RARE"],
  ["task edit RARE --add-after LAST", "task edit RARE --remove-after LAST"],
];

/** @param ids `RARE` is the one task with the label `rare`; `LAST` is the last of the shape. */
export async function surveyBoardCommands(
  survey: Survey,
  rig: RoostRig,
  ids: { FIRST: number; LAST: number; RARE: number },
): Promise<void> {
  const values = { ...ids, FILE: `${rig.folder}/tasks.json`, COPY: `${rig.folder}/copy.db` };
  const run = (line: string): void => survey.command(rig, line, values);
  for (const line of READS) await survey.repeat(() => run(line));
  for (const lines of CHANGES) await survey.repeat(() => lines.forEach(run));
  await survey.repeat(() => run("task add TEXT --after LAST"));
  await survey.repeat(() => {
    run("backup COPY");
    rmSync(values.COPY);
  });
  await survey.repeat(() => run("task export"));
  renameSync(`${rig.folder}/output`, values.FILE);
  await survey.repeat(() => run("task import FILE --dry-run"));
}

/** Into an empty board of another home. It needs the file that {@link surveyBoardCommands} exported. */
export function surveyImport(survey: Survey, from: RoostRig, into: RoostRig): Promise<void> {
  return survey.repeat(() => survey.command(into, "task import FILE", { FILE: `${from.folder}/tasks.json` }), 1);
}
