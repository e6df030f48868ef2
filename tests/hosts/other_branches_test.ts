/** The test speaks for a host that knows the ids of objects on another branch of the user's, and never had them. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { connectTo, rpcOn } from "../../lib/keeper/link/socket_rpc.ts";
import { findProgram } from "../../lib/platform/find_program.ts";
import { runKey } from "../../lib/protocol/hosts.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked } from "../support/hosts/conformance.ts";
import { rowsOf } from "../support/hosts/faults.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { Wire } from "../support/wire.ts";

const SECRET = Array.from({ length: 200 }, (_, line) => `secret ${line}\n`).join("");

/** Its packs leave out all that `~/omit` leads to, and may be deltas against that. */
const HOSTS_GIT = `#!/bin/sh
case "$*" in *pack-objects*) [ -e ~/omit ] && { cat - ~/omit | ${findProgram("git")} "$@" --thin; exit; };; esac
exec ${findProgram("git")} "$@"\n`;

async function setUp(world, repo) {
  const base = repo.git("rev-parse", "main");
  repo.git("switch", "-qc", "private");
  repo.commit({ "secret.txt": SECRET }, "Private");
  const secret = repo.git("rev-parse", "private");
  repo.git("switch", "-q", "main");
  const through = ["sh", "-c", 'PATH=~/bin:$PATH exec "$@"', "sh"];
  const box = useCommandHost(world, { hosts: { box: { through } } });
  box.write({ "bin/git": HOSTS_GIT }, 0o755);
  await world.ok("task", "add", "Feature");
  const each = script('roost ask "At $ROOST_SOCKET $ROOST_HOME"');
  await world.ok("work", "--host", "box", "--merge", "--attempts", 1, "--detach", ...each);
  await asked(world, /At /);
  const [, socket, home] = (await world.json("inbox"))[0].text.split(" ");
  const [worker] = rowsOf(world, "SELECT * FROM sessions WHERE kind = 'worker'");
  const mirror = new Checkout(`${home}/mirrors/${readdirSync(`${home}/mirrors`)[0]}`);
  return { base, secret, box, socket, worker, mirror };
}

const NEVER_HAD = /neither given nor has sent|unresolved delta/;

repositoryTest("a host cannot make another branch's objects a part of its task", async (world, repo) => {
  const { base, secret, box, socket, worker, mirror } = await setUp(world, repo);
  const link = await connectTo(`${dirname(socket)}/../post.sock`);
  const [outpost, run] = [rpcOn(link, {}, "The outpost"), runKey({ session: worker.id, run: worker.run })];
  const taken = [];
  const attempt = (what, calling) =>
    calling.then(() => taken.push(what), ({ message }) => assert.match(message, NEVER_HAD));
  const name = (id) => outpost.call("writeRefs", run, {}, { draft: id });
  const send = (fork, tip) => outpost.call("send", run, world.cwd, fork, tip).then(() => name(tip));
  await attempt("its commit", name(secret));
  await attempt("its file", name(repo.git("rev-parse", "private:secret.txt")));

  // Borrowing the user's objects only spares the test from writing packs by hand. They are left out of each pack.
  mirror.write({ ".git/objects/info/alternates": `${world.cwd}/.git/objects\n` });
  const commit = (tree, parent) => mirror.git("commit-tree", "-m", "Work", "-p", parent, `${tree}^{tree}`);
  await attempt("its commit as the fork", send(secret, commit(base, secret)));
  box.write({ omit: `^${secret}\n` });
  await attempt("its commit as a parent", send(base, commit(base, secret)));
  await attempt("its tree", send(base, commit(commit(secret, secret), secret)));
  mirror.write({ "secret.txt": `${SECRET}copied\n` });
  mirror.git("add", "secret.txt");
  await attempt("a delta against its file", send(base, commit(mirror.git("write-tree"), secret)));
  link.destroy();
  assert.deepEqual(taken, []);
});

repositoryTest("a host cannot hand in another branch's commit", async (world, repo) => {
  const { base, secret, socket, worker } = await setUp(world, repo);
  const wire = await Wire.open(socket);
  await wire.call("report", { session: worker.id, token: worker.keeperToken });
  const collected = { change: { fork: base, tip: secret, message: "Work" }, isEmpty: false, concern: null, files: [] };
  await wire.call("work-settle", { task: 1, outcome: "done", text: "", collected });
  wire.close();
  await until("it is over", async () => (await world.json("task", "show", 1)).state !== "claimed");
  assert.equal(repo.git("rev-parse", "main"), base);
  assert.match((await world.json("task", "show", 1)).reason, NEVER_HAD);
});
