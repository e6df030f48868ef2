import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "./scratch_repository.ts";

/** Gives the repository a bare `origin` as its upstream, and a teammate a clone of that. */
export function addRemote(world, repo) {
  const [origin, teammate] = ["origin.git", "teammate"].map((name) => new Checkout(join(world.folder, name)));
  mkdirSync(origin.cwd);
  origin.git("init", "-q", "--bare", "-b", "main");
  origin.git("config", "receive.denyNonFastForwards", "true");
  repo.git("remote", "add", "origin", origin.cwd);
  repo.git("push", "-qu", "origin", "main");
  repo.git("clone", "-q", "-c", "user.name=Mate", "-c", "user.email=mate@example.invalid", origin.cwd, teammate.cwd);
  const pushAsTeammate = (files, message) => {
    teammate.git("pull", "-q", "--rebase");
    teammate.commit(files, message);
    teammate.git("push", "-q");
  };
  return { origin, teammate, pushAsTeammate };
}
