import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout, NO_GIT_CONFIG } from "./scratch_repository.ts";
import { until } from "./until.ts";
import { worldTest } from "./world.ts";

/**
 * A `worldTest` whose commands run in a git repository with one commit, at a path with spaces. Scripts can pass files
 * to the test through the folder `$SHARED`, which is `shared`.
 */
export function repositoryTest(name, body, runtime) {
  worldTest(name, (world) => {
    const shared = new Checkout(world.cwd);
    world.cwd = join(world.folder, "my repo");
    Object.assign(world.env, NO_GIT_CONFIG, { SHARED: shared.cwd });
    const repo = new Checkout(world.cwd);
    repo.write({ "a.txt": "one\n" });
    repo.git("init", "-qb", "main");
    repo.git("config", "user.name", "Test");
    repo.git("config", "user.email", "test@example.invalid");
    repo.commit({}, "Start");
    return body(world, repo, shared);
  }, runtime);
}

/** The end of a `roost work` line that runs a shell script for each task. */
export function script(text) {
  return ["--", "sh", "-c", text];
}

/** A shell line that waits until the test has written the file `name` in `shared`. */
export function awaitFile(name) {
  return `until [ -e "$SHARED/${name}" ]; do sleep 0.02; done`;
}

/** The folders of the tasks' checkouts. */
export function checkoutsOf({ home }) {
  const entries = existsSync(home.checkouts) ? readdirSync(home.checkouts, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(home.checkouts, name));
}

/** A task's checkout, to act in as the user would. */
export async function checkoutOf(world, id) {
  return new Checkout((await world.json("task", "show", id)).checkout);
}

export const stateOf = async (world, id) => (await world.json("task", "show", id)).state;
export const reaches = (world, id, state) =>
  until(`task ${id} is ${state}`, async () => await stateOf(world, id) === state);
export const appears = (shared, name) => until(`${name} appears`, () => existsSync(join(shared.cwd, name)));

/** Adds a task, works it with a shell script, and gives it as `task show` does. The pool may end in any way. */
export async function workTask(world, text, ...flags) {
  const id = await world.ok("task", "add", "Feature");
  await world.run("work", ...flags, ...script(text));
  return await world.json("task", "show", id);
}

/** Writes a hook of the user's repository. */
export function hook(repo, name, text) {
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${text}\n` }, 0o755);
}

/** Every file that any commit of main has ever had. */
export function filesInHistory(repo) {
  return [...new Set(repo.git("log", "--format=", "--name-only", "main").split("\n").filter(Boolean))].sort();
}
