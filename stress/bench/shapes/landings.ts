/** Each way for a change to reach the base, and the commands that reach an attempt on another host. */
import { existsSync, rmSync } from "node:fs";
import type { Bench } from "../bench.ts";
import { figure } from "../figures.ts";
import { Project } from "../plans/project.ts";
import { eventually } from "../rig.ts";
import type { RoostRig } from "../roost_rig.ts";
import { giveSshHost, hasSshdFor } from "../ssh_host.ts";
import { Survey } from "./survey.ts";

/** It edits files, since a change that adds thousands goes to review. */
const SCRIPT = 'for file in src/*/*; do echo "$ROOST_TASK_ID $file" > "$file"; done';
const LOCAL_WAYS = ["--merge", "--merge --review true", "--merge --push"];
const FAR_COMMANDS = ["task show FAR", "task log FAR", "task note FAR TEXT", "task diff FAR", "task take FAR"];

async function addTask(rig: RoostRig): Promise<number> {
  return (await rig.client.call("task.add", { title: "Change files", board: rig.cwd })).task.id;
}

async function surveyWay(survey: Survey, rig: RoostRig, flags: string): Promise<void> {
  if (flags.includes("--push")) rig.exec(["git", "push", "--quiet", "--set-upstream", "origin", "main"]);
  await survey.repeat(async () => {
    const id = await addTask(rig);
    survey.command(rig, `work --verify true ${flags} -- sh -c SCRIPT`, { SCRIPT });
    const { task } = await rig.client.call("task.show", { id });
    if (task.state !== "done") throw new Error(`With ${flags}, a task was left in ${task.state}: ${task.reason}`);
  });
}

function surveyFarAttempt(survey: Survey, rig: RoostRig): Promise<void> {
  const written = `${rig.folder}/written`;
  const worker = ["sh", "-c", `${SCRIPT}; touch "$0"; sleep 3600`, written];
  rig.roost("work", "--host", "far", "--watch", "--detach", "--", ...worker);
  return survey.repeat(async () => {
    const FAR = await addTask(rig);
    await eventually("the far worker has written its files", () => existsSync(written));
    rmSync(written);
    for (const line of FAR_COMMANDS) survey.command(rig, line, { FAR });
  });
}

export async function* landings(bench: Bench): AsyncGenerator<string> {
  const survey = new Survey("Command");
  const isFar = hasSshdFor("Landing from another host");
  for (const files of [1, bench.size(2000, 20)]) {
    survey.beginShape(`Files changed: ${figure(files)}`);
    const rig = await bench.roost();
    const project = new Project(rig, { tasks: [], workers: 1, verifyMs: 0 }, files);
    rig.exec(["git", "init", "--quiet", "--bare", `${rig.folder}/origin`]);
    rig.exec(["git", "remote", "add", "origin", `${rig.folder}/origin`]);
    for (const flags of LOCAL_WAYS) await surveyWay(survey, rig, flags);
    if (isFar) {
      giveSshHost(rig, project);
      await surveyWay(survey, rig, "--merge --host far");
      await surveyFarAttempt(survey, rig);
    }
    await bench.endPart();
  }
  yield survey.table();
}
