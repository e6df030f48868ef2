/** Where roost spares itself a git, it must come to what git would. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resetCheckout } from "../../lib/git/clean_checkout.ts";
import { land } from "../../lib/git/land.ts";
import { readLender } from "../../lib/git/lender.ts";
import { refsInFiles } from "../../lib/git/ref_files.ts";
import { readTaskRefs } from "../../lib/git/task_refs.ts";
import { isLargeIndex } from "../../lib/git/trees.ts";
import { Checkout, ScratchRepository } from "../support/scratch_repository.ts";

const MANY = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`many/${String(at).padStart(240, "0")}`, ""]));

Deno.test("refs that are read from their files are those that git lists", async () => {
  using repo = new ScratchRepository();
  repo.git("tag", "-am", "One", "v1.0");
  for (const name of ["heads/packed", "heads/roost-task/1", "remotes/origin/main", "roost/1/tip", "roost/10/tip"]) {
    repo.git("update-ref", `refs/${name}`, "HEAD");
  }
  const first = repo.git("rev-parse", "HEAD");
  repo.git("pack-refs", "--all");
  const second = repo.commit({ b: "" });
  repo.git("update-ref", "refs/roost/1/fork", second);
  repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  repo.write({ ".git/refs/heads/packed.lock": `${second}\n` });
  const names = ["refs/heads", "refs/remotes", "refs/tags"];
  const listed = () => repo.git("for-each-ref", "--format=%(objectname) %(refname)", ...names).split("\n");
  assert.deepEqual([...refsInFiles(repo.cwd, names)].map(([name, id]) => `${id} ${name}`), listed());
  const refs = { branch: first, tip: first, fork: second };
  assert.deepEqual(await readTaskRefs(repo, "roost-task/1"), { ...refs, checkedOutIn: undefined });
  repo.git("switch", "roost-task/1");
  assert.deepEqual(await readTaskRefs(repo, "roost-task/1"), { ...refs, checkedOutIn: repo.cwd });

  repo.write({ ".git/refs/heads/emptied-by-a-power-cut": "" });
  assert.deepEqual((await readLender(repo, "main")).refs, listed().filter((ref) => !ref.includes("roost-task")));
});

Deno.test("a change to any file of git's config is seen at once", async () => {
  using repo = new ScratchRepository();
  repo.env.GIT_CONFIG_GLOBAL = `${repo.root}/global`;
  repo.git("config", "include.path", "../../included");
  repo.git("config", "includeIf.onbranch:side.path", "../../on side");
  repo.write({ "../on side": "[test]\nside = 5\n" });
  const setting = async (name) => (await readLender(repo, "main")).config.get(`test.${name}`);
  for (
    const [name, value, change] of [
      ["own", "1", () => repo.git("config", "test.own", "1")],
      ["own", "2", () => repo.git("config", "test.own", "2")],
      ["global", "3", () => repo.git("config", "--global", "test.global", "3")],
      ["included", "4", () => repo.write({ "../included": "[test]\nincluded = 4\n" })],
      ["side", "5", () => repo.git("switch", "-c", "side")],
      ["global", undefined, () => repo.env.GIT_CONFIG_GLOBAL = "/dev/null"],
    ]
  ) {
    for (const _ of [1, 2]) assert.notEqual(await setting(name), value);
    change();
    assert.equal(await setting(name), value);
  }
});

Deno.test("a landing in a large checkout keeps what the user has staged or edited", async () => {
  using repo = new ScratchRepository({ ...MANY, "a.txt": "one\n", "gone": "", "mine": "" });
  assert(isLargeIndex(`${repo.cwd}/.git/index`));
  const onto = repo.git("rev-parse", "HEAD");
  repo.git("rm", "gone");
  const commit = repo.commit({ "a.txt": "task\n", "gone/b": "" });
  const statusAfter = async (edits, staged, kind) => {
    repo.git("reset", "--hard", onto);
    repo.write(edits);
    if (staged) repo.git("add", "--all");
    assert.equal((await land(repo, "main", { onto, commit })).kind, kind);
    for (const [name, text] of Object.entries(edits)) assert.equal(repo.read(name), text);
    return repo.git("status", "--porcelain");
  };
  assert.equal(await statusAfter({ "a.txt": "own\n" }, false, "obstructed"), " M a.txt");
  assert.equal(await statusAfter({ gone: "own\n" }, false, "obstructed"), " M gone");
  assert.equal(await statusAfter({ mine: "own\n" }, false, "landed"), " M mine");
  assert.equal(await statusAfter({ mine: "own\n", new: "" }, true, "landed"), "M  mine\nA  new");
});

Deno.test("a large checkout is reused, and holds nothing of what ran in it but the cache", async () => {
  const files = { ".gitattributes": "", "a": "1\n", "b": "1\n", "c": "1\n", "d/e": "1\n", "f": "1\n" };
  using repo = new ScratchRepository({ ...MANY, ...files });
  const spare = new Checkout(`${repo.root}/spare`);
  const reset = async (commit) => resetCheckout(await readLender(repo, "main"), spare, commit, { cache: ["cache"] });
  await reset(repo.git("rev-parse", "HEAD"));
  spare.write({ "cache/kept": "" });
  const scripts = [
    "echo 2 > a; echo 2 > b; chmod +x c; mv d ../outside; ln -s ../outside d; rm f; mkdir f; touch f/g new",
    "echo '* text eol=crlf' > .gitattributes; echo 2 > a",
    "echo '* text eol=crlf' > d/.gitattributes; rm d/e; git update-index --assume-unchanged a; echo 2 > a",
    "echo stale > cache/3",
  ];
  for (const [round, script] of scripts.entries()) {
    execFileSync("sh", ["-c", script], { cwd: spare.cwd, env: spare.env });
    await reset(repo.commit({ b: `round ${round}\n`, [`cache/${round}`]: "" }));
    assert.equal(spare.git("status", "--porcelain", "--ignored"), "?? cache/kept", script);
    assert.deepEqual(["a", "d/e", "b"].map((name) => spare.read(name)), ["1\n", "1\n", `round ${round}\n`], script);
  }
});
