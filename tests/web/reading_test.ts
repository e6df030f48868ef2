import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import { turnsOf } from "../../lib/ui/app/live/turns.ts";
import { filesOf, shownPath } from "../../lib/ui/web/page/screens/review/patch.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";

Deno.test("every kind of change that git writes is read, wherever the patch is cut", () => {
  using repo = new ScratchRepository({
    "gone": "x\n",
    "old name": "same\n".repeat(9),
    "run": "x\n",
    "text": "-- a\nb\r\nc",
  });
  repo.git("mv", "old name", "new name");
  rmSync(`${repo.cwd}/gone`);
  chmodSync(`${repo.cwd}/run`, 0o755);
  repo.commit({ "bin": "\0", 'é"': "diff --git a/x b/x\n@@ -1 +1 @@\n", "empty": "", "text": "++ a\nb\nc\n" });
  const patch = `${repo.git("diff", "--find-renames", "HEAD~", "HEAD")}\n`;
  const files = filesOf(patch, false);
  assert.deepEqual(files.map(({ path, notes, added, removed }) => [path, notes.join(), added, removed]), [
    ["bin", "new,binary", 0, 0],
    ["empty", "new", 0, 0],
    ["gone", "deleted", 0, 1],
    ["new name", "renamed from old name", 0, 0],
    ["run", "executable", 0, 0],
    ["text", "", 3, 3],
    ['é"', "new", 2, 0],
  ]);
  const removed = files[5].blocks[0].lines.slice(0, 3);
  assert.deepEqual(removed.map(({ text, remark, twin }) => [text, remark, twin.new]), [
    ["-- a", undefined, 1],
    ["b", "CRLF", 2],
    ["c", "no newline at the end", 3],
  ]);
  for (let length = 0; length < patch.length; length++) {
    const paths = filesOf(patch.slice(0, length), true).map(({ path }) => path);
    assert.deepEqual(paths, files.slice(0, paths.length).map(({ path }) => path));
  }
});

Deno.test("a file keeps its name, whatever white space that has, and no name looks like another", () => {
  const names = ["a", "a ", "a\u00a0", "b\u2028c", "d\te"];
  const withText = (text) => Object.fromEntries(names.map((name, at) => [name, `${at}\n-- a\n${text}\n`]));
  using repo = new ScratchRepository({ ...withText("old"), moved: "same\n" });
  repo.git("mv", "moved", "c\u2028 ");
  repo.commit(withText("++ new"));
  const files = filesOf(`${repo.git("-c", "core.quotePath=false", "diff", "-M", "HEAD~", "HEAD")}\n`, false);
  assert.deepEqual(files.map(({ path }) => path), [...names, "c\u2028 "].sort());
  assert.deepEqual(files[1].blocks[0].lines.map(({ text }) => text), ["1", "-- a", "old", "++ new"]);
  assert.deepEqual(["a b", "a /b", "a\u200b\u{e0041}"].map(shownPath), ["a b", "a<U+0020>/b", "a<U+200B><U+E0041>"]);
});

Deno.test("a transcript is read by its marks, and a check's output is not", () => {
  const log = "> Do it\n> now\n  I will.\n\n  > Not the user\n* bash ls\n  | a\n  | b\n── verify: make\n* [1/2] cc\n";
  assert.deepEqual(turnsOf(log, true), [
    { kind: "told", text: "Do it\nnow" },
    { kind: "said", text: "I will.\n\n> Not the user" },
    { kind: "tool", text: "bash ls", output: "a\nb" },
    { kind: "heading", text: "verify: make" },
    { kind: "output", text: "* [1/2] cc" },
  ]);
  assert.deepEqual(turnsOf("> plain\n", false), [{ kind: "output", text: "> plain" }]);
});
