import { join } from "node:path";
import process from "node:process";
import { sandboxFault } from "../../lib/platform/sandbox_tool.ts";
import { writeConfig } from "../support/model/agent_world.ts";
import { needing } from "../support/needs.ts";
import { repositoryTest } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";

const FAULT = sandboxFault(process.env);

/** Declares tests that need the system's sandbox. */
export function needingSandbox(declare) {
  needing("a sandbox", FAULT === undefined, FAULT, declare);
}

/** A `repositoryTest` whose HOME is the folder `user`, and whose config lets confined programs write to `shared`. */
export function sandboxTest(name, body, runtime) {
  repositoryTest(name, (world, repo, shared) => {
    const user = new Checkout(join(world.folder, "user"));
    user.write({ ".profile": "" });
    world.env.DENO_DIR ??= join(world.env.HOME, ".cache/deno");
    world.env.HOME = user.cwd;
    for (const name of Object.keys(world.env)) if (name.startsWith("XDG_")) delete world.env[name];
    writeConfig(world, { sandbox: { writable: [shared.cwd] } });
    return body(world, repo, shared, user);
  }, runtime);
}
