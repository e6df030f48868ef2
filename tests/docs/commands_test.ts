import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { COMMON_FLAGS, parse } from "../../lib/ui/cli/parse.ts";
import { allCommands, findCommand } from "../../lib/ui/cli/table_of_commands.ts";
import { repositoryTest } from "../support/repository_world.ts";
import { BINARY, worldTest } from "../support/world.ts";
import { blocksOf, callsIn, manual, readPage, shownIn, unquoted } from "./shown_commands.ts";
import { reasonNotToRun, setStage } from "./stages.ts";

const FIRST_RELEASE = "tests/fixtures/commands_0.1.0.md";
const NAMES = [...(await allCommands()).values()].flat().map(({ name }) => name);
/** What `main.ts` and `help.ts` answer without the command table. */
const UNLISTED = /^(help|version|--help|--version|keeper|step|workshop|stress-agent|sweep|COMMAND|…)$/;
/** A word that the reader is to replace, or that the shell would. */
const PLACEHOLDER = /^['"]?#?[A-Z][A-Z_:]*['"]?$|…|^\[|^"?\$/;

/**
 * Checks one call against the command table, and throws if it does not fit. A call that is whole is given back as
 * `{name, words, parsed}`, ready to run.
 */
async function check({ written, isMention }) {
  const words = written.map(unquoted);
  if (words.length === 0 || UNLISTED.test(words[0])) return;
  const command = await findCommand(words);
  if (!command) {
    const isFamily = NAMES.some((name) => name.startsWith(`${words[0]} `));
    return assert.ok(isMention && isFamily && (words.length === 1 || PLACEHOLDER.test(words[1])), "No such command");
  }
  const rest = words.slice(command.name.split(" ").length);
  const flags = Object.entries({ ...COMMON_FLAGS, ...command.flags })
    .flatMap(([name, { short }]) => [`--${name}`, `-${short}`]);
  for (const word of rest.includes("--") ? rest.slice(0, rest.indexOf("--")) : rest) {
    const flag = /^\[?(--[\w-]+|-[a-z])/.exec(word)?.[1];
    assert.ok(!flag || flags.includes(flag), `No flag ${flag}`);
  }
  const hasPlaceholder = written.some((word) => PLACEHOLDER.test(word));
  if (isMention && (hasPlaceholder || rest.every((word) => word.startsWith("-")))) return;
  try {
    const parsed = parse(command, rest);
    if (!hasPlaceholder) return { name: command.name, words, parsed };
  } catch (error) {
    if (!isMention || !/is missing|needs a value/.test(error.message)) throw error;
  }
}

/** The whole calls of some pages, each once, and a line for each call that does not fit the table. */
async function checkPages(paths) {
  const [calls, faults] = [new Map(), []];
  for (const path of paths) {
    for (const shown of shownIn(readPage(path))) {
      const line = `roost ${shown.written.join(" ")}`;
      const call = await check(shown).catch((error) => void faults.push(`${path}: ${line}: ${error.message}`));
      if (call && !calls.has(line)) calls.set(line, { ...call, path, line });
    }
  }
  return { calls: [...calls.values()], faults };
}

Deno.test("a call is found wherever a page shows it, and a wrong one is caught", async () => {
  assert.deepEqual(callsIn(`cd "$(roost task take 7)" && roost send '#7' "a; b" > x # or: roost ps`), [
    ["task", "take", "7"],
    ["send", "'#7'", '"a; b"'],
    ["ps"],
  ]);
  const page = "Run `roost task shwo 1` or `roost ps [--al]`.\n\n```sh\nroost task add\nroost work -j many\n```\n";
  const outcomes = await Promise.allSettled(shownIn(page).map(check));
  assert.deepEqual(outcomes.map(({ status }) => status), Array(4).fill("rejected"));
});

Deno.test("every command and flag that the manual names, or that 0.1.0's did, is in the command table", async () => {
  assert.deepEqual((await checkPages([...manual(), FIRST_RELEASE])).faults, []);
});

repositoryTest(
  "every example of the manual, and of 0.1.0's, runs unless it has a reason not to",
  async (world, repo) => {
    const { calls } = await checkPages([...manual(), FIRST_RELEASE]);
    const runnable = calls.filter(({ name, words }) => !reasonNotToRun(name, words));
    assert.ok(runnable.length > 100, `Only ${runnable.length} examples were found`);
    const prepare = await setStage(world, repo);
    const faults = [];
    for (const { name, words, parsed, path, line } of runnable) {
      const { code, stdout = "", stderr } = await (await prepare(name, parsed))(words);
      if (code !== 0) faults.push(`${path}: ${line} exited ${code}: ${stderr}${stdout}`);
    }
    assert.deepEqual(faults, []);
  },
);

worldTest("the manual's scripts run as they are written: a worker's loop, and a restore", async (world) => {
  const run = async (path, part) => {
    const script = blocksOf(readPage(path), "sh").find((block) => block.includes(part));
    const env = { PATH: `${dirname(BINARY)}:${world.env.PATH}` };
    const { code, stderr } = await world.spawn(["sh", "-ec", script], { env }).ended;
    assert.equal(code, 0, stderr);
  };
  for (const title of ["First one", "Second one"]) await world.ok("task", "add", title);
  await world.ok("backup", "FILE");
  await run("docs/working-a-plan.md", "while task=");
  assert.deepEqual((await world.json("task", "list", "--state", "done")).map(({ result }) => result), [
    "built",
    "built",
  ]);
  await run("docs/guarantees.md", "cp FILE");
  assert.equal((await world.json("task", "list", "--state", "ready")).length, 2);
});

Deno.test("every link between the pages leads to a file and a heading, and the README leads to every page", () => {
  const root = new URL("../../", import.meta.url);
  const anchorsOf = (url) =>
    [...readPage(url).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replace(/[^\w\s-]/g, "").replaceAll(" ", "-")
    );
  const broken = manual().flatMap((path) =>
    [...readPage(path).replace(/^```[^]*?^```/gm, "").matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].filter(([, link]) => {
      const url = new URL(link, new URL(path, root));
      return !existsSync(url) || (url.hash && !anchorsOf(url).includes(url.hash.slice(1)));
    }).map(([, link]) => `${path}: ${link}`)
  );
  assert.deepEqual(broken, []);
  assert.deepEqual(manual().slice(1).filter((path) => !readPage("README.md").includes(`](${path})`)), []);
});
