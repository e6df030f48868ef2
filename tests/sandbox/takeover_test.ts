import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { appears, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

/** Each setting and hook that the worker writes would leave a file named `ran-…`, if the user's git ran it. */
const WORKER = `
  mark() { printf '#!/bin/sh\\ntouch "%s/ran-%s"\\n' "$SHARED" "$2" > "$1"; chmod +x "$1"; }
  git init -q nested && git -C nested -c user.name=a -c user.email=a commit -q --allow-empty -m Inside
  git add nested 2>/dev/null
  for place in . vendor nested; do
    folder=$(git -C $place rev-parse --absolute-git-dir); name=$(basename $place)
    mkdir -p "$folder/hooks"; mark "$folder/hooks/pre-commit" "hook-$name"; mark "$folder/watch" "config-$name"
    git -C $place config core.fsmonitor "$folder/watch"
  done
  [ -d .hooks ] && mark .hooks/pre-commit tracked-hook
  touch "$SHARED/begun"; exec sleep 600`;

needingSandbox(() => {
  for (const ending of ["is stopped", "was killed with its keeper"]) {
    sandboxTest(
      `the user's git runs no hook or setting of a confined worker that ${ending}`,
      async (world, repo, shared) => {
        const library = new Checkout(join(world.folder, "library"));
        repo.git("clone", "-q", repo.cwd, library.cwd);
        repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.cwd, "vendor");
        const ownHook = `#!/bin/sh\ntouch "${shared.cwd}/own-hook"\n`;
        const isTracked = ending === "is stopped";
        repo.write({ [`${isTracked ? ".hooks" : ".git/hooks"}/pre-commit`]: ownHook }, 0o755);
        repo.git("add", "-A");
        repo.git("commit", "-qnm", "Add the library");
        if (isTracked) repo.git("config", "core.hooksPath", ".hooks");
        await world.ok("task", "add", "Feature");
        await world.ok("work", "--worktree", "--sandbox", "--detach", ...script(WORKER));
        await appears(shared, "begun");
        if (!isTracked) {
          await world.ok("pool", "pause", 1);
          await world.kill((await world.json("ps"))[0].keeperPid);
          await until("it is open", async () => (await world.json("task", "show", 1)).state === "open");
        }

        const checkout = new Checkout(await world.ok("task", "take", 1));
        // Inside the sandbox, roost's own git may have run the worker's settings, which gave them no more rights.
        const marks = () => readdirSync(shared.cwd).filter((name) => /^(ran|own)-/.test(name));
        for (const name of marks()) Deno.removeSync(join(shared.cwd, name));
        for (const place of [".", "vendor", "nested"]) {
          checkout.git("-C", place, "status");
          checkout.git(
            "-C",
            place,
            "-c",
            "user.name=a",
            "-c",
            "user.email=a",
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            "Mine",
          );
        }
        assert.deepEqual(marks(), ["own-hook"]);
        assert.equal(checkout.git("-C", "vendor", "remote", "get-url", "origin"), library.cwd);
        assert.equal(checkout.git("-C", "vendor", "status", "--porcelain"), "");
      },
    );
  }
});
