import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { parseProject } from "../../lib/ui/app/project/parse_project.ts";
import { withProject, WORK_FLAGS } from "../../lib/ui/app/project/work_flags.ts";

const flagsOf = (text) => parseProject("/repo", text).flags;

Deno.test("every long flag of work is a key", () => {
  const samples = { N: "2", DUR: "10m", USD: "2.5" };
  for (const [name, flag] of Object.entries(WORK_FLAGS)) {
    const typed = flag.choices?.[0] ?? samples[flag.value] ?? "word";
    const expected = flag.value ? flag.parse(typed, undefined) : true;
    assert.deepEqual(flagsOf(`${name} = ${flag.value ? `"${typed}"` : true}`), { [name]: expected });
  }
});

Deno.test("numbers, lists and false mean what the flags would, with any line ends", () => {
  const text = '# Ours\njobs = 4\nbudget = 2.5\ncache = [\n  "a",\n  "b",\n]\nallow = "read, edit"\nsandbox = false\n';
  const expected = { jobs: 4, budget: 2.5, cache: ["a", "b"], allow: ["read", "edit"], "no-sandbox": true };
  for (const saved of [text, text.replaceAll("\n", "\r\n")]) assert.deepEqual(flagsOf(saved), expected);
});

Deno.test("a mistake is an error that names its line", () => {
  const above = '# verfy = 1\nlabel = """\nverfy = 1\n"""\n';
  for (
    const [line, cause] of Object.entries({
      'verfy = "x"': /There is no key "verfy". Did you mean "verify"\?/,
      'Verify_Timeout = "1m"': /Did you mean "verify-timeout"/,
      "j = 4": /Did you mean "jobs"/,
      "colour = 1": /The keys are jobs, .*protect$/,
      "constructor = 1": /There is no key/,
      "[work]\njobs = 1": /has no sections/,
      "jobs = 0": /jobs: "0" is not a whole number/,
      "jobs = [1, 2]": /takes one value/,
      "timeout = 30": /not a duration/,
      'merge = "yes"': /true or false/,
      'verify = " "': /is empty/,
      "verify = true": /takes text/,
      "jobs =\u00a04": /no-break space/,
      "jobs = 4\rmerge = true": /CR alone/,
      "verify = npm test": /not TOML/,
      'label = "again"': /not TOML/,
      'protect = ["../x"]': /no path in the repository/,
      "protect = ['src\\db']": /no path in the repository/,
    })
  ) {
    assert.throws(() => flagsOf(above + line), { code: "bad_request", message: /^\/repo\/roost.toml, line 5: / }, line);
    assert.throws(() => flagsOf(above + line), { message: cause }, line);
  }
  assert.throws(() => flagsOf("worktree = false\nmerge = true"), /line 2: .*merge needs a worktree/);
  assert.throws(() => flagsOf("sandbox = true\nno-sandbox = true"), /line 2: .*both on and off/);
});

Deno.test("a flag takes the place of its key, its opposite, and the keys that belong to another agent", () => {
  const project = parseProject("/repo", 'agent = "pi"\nmodel = "m"\nsandbox = false\ncache = ["a"]\nworktree = false');
  const combined = (typed) => {
    const flags = Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, WORK_FLAGS[name].parse(text)]));
    return withProject({ flags, commandLine: [] }, project).flags;
  };
  assert.equal(combined({ agent: "pi" }).model, "m");
  const { agent: _agent, ...rest } = combined({ agent: "codex", sandbox: "", cache: "b", merge: "" });
  assert.deepEqual(rest, { sandbox: true, cache: ["b"], merge: true });

  project.flags = flagsOf('agent = "pi"\npush = true\nreview-agent = "pi"\nreview-model = "m"');
  assert.equal(combined({ "review-agent": "codex" })["review-model"], undefined);
  assert.deepEqual(combined({ "no-worktree": "" }), { agent: ["pi"], "no-worktree": true });
  project.flags = flagsOf('agent = "pi"\npush = true');
  assert.deepEqual(combined({ "no-push": "" }), { agent: ["pi"], "no-push": true, worktree: true });
});

Deno.test("the example of the manual is a valid file, with a list of agents", () => {
  const page = readFileSync(new URL("../../docs/project-file.md", import.meta.url), "utf8");
  assert.deepEqual(flagsOf(/```toml\n([^]*?)```/.exec(page)[1]).agent, ["claude", "codex"]);
});
