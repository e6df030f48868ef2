import { awaitFile } from "../support/repository_world.ts";

/** Commits a project file, and trusts it. */
export async function trusting(world, repo, text, files = {}) {
  repo.commit({ "roost.toml": text, ...files }, "Add roost.toml");
  await world.ok("trust");
}

/** A shell line that says that it has started, and then waits for the test to write `go`. */
export const HELD = `touch "$SHARED/started"; ${awaitFile("go")}`;
