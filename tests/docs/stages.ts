/** What each example of the manual takes for granted: its tasks, sessions and files, in the state that it needs. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { agentEnvironment } from "../support/model/agent_home.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { BINARY } from "../support/world.ts";

const TASKS = 12;
const LIVE = ["--", "sleep", "1000"];
const PLAN = "- [ ] Draft it\n- [ ] Review it\n";
const LISTENER = fileURLToPath(new URL("listener.py", import.meta.url));

/** Why a call is checked against the command table and not run, or undefined if it is run. */
export function reasonNotToRun(name, words) {
  const has = (...wanted) => words.some((word) => wanted.includes(word.split("=")[0]));
  if (has("--host", "--pr", "--github", "--push") || /^hosts?\b/.test(name)) return "needs another machine";
  if (/^(plan(?! list)|concierge (on|ask|undo)$|task (attach|approve)$)/.test(name)) return "needs a model";
  if (words.slice(1).includes("concierge")) return "needs a model";
  if (name === "run" && has("--agent")) return "needs a model";
  if (name === "work" && words[words.indexOf("--") + 1] === "claude") return "needs a model";
  if (/^(hub|web|mcp|serve)\b/.test(name) || has("-f", "--follow")) return "runs until it is ended";
  if (/^(stress|demo|setup|service (un)?install)$/.test(name)) return "has a test of its own";
}

/** Furnishes a repository's world. The function that it gives prepares one call, and gives how to run that. */
export async function setStage(world, repo) {
  const home = join(world.folder, "user");
  // No agent is given a task, but several commands make sure that theirs is installed.
  Object.assign(world.env, agentEnvironment(home, "http://127.0.0.1:1", `${dirname(BINARY)}:${world.env.PATH}`));
  for (const name of ["claude-agent-acp", "codex-acp", "gemini", "opencode"]) {
    new Checkout(home).write({ [`bin/${name}`]: "#!/bin/sh\nexit 1\n" }, 0o755);
  }
  const files = { "PLAN.md": PLAN, "plan.md": PLAN, "specs/001-login/tasks.md": PLAN, "Makefile": "test:\n" };
  repo.commit({ ...files, "tasks.json": '{"tasks":[{"title":"Exported"}]}', "src/sum.ts": "\n".repeat(20) });
  for (let id = 1; id <= TASKS; id++) await world.ok("task", "add", `Task ${id}`, "--label", `only-${id}`);
  // Pool 1 takes no task.
  await world.ok("work", "--watch", "--detach", "--label", "none", "--agent", "pi");
  let turn = 0;

  const open = async (id) => {
    await world.run("task", "drop", id);
    await world.ok("task", "reopen", id);
    await world.ok("task", "edit", id, "--remove-after", 5);
  };
  const inReview = async (id) => {
    const { phase } = await world.json("task", "show", id);
    if (phase === "review") return;
    if (phase !== "ready") await open(id);
    await world.ok("work", "--worktree", "--label", `only-${id}`, "--", "sh", "-c", `echo ${++turn} > ${id}.txt`);
  };
  const claimed = (id, { as }) => open(id).then(() => world.ok("task", "claim", id, ...as ? ["--as", as] : []));
  const session = async (name, ...command) => {
    await forget(name);
    await world.ok("run", "--name", name, ...command.length > 0 ? command : LIVE);
  };
  const forget = async (name) => {
    await world.run("stop", name);
    await world.run("rm", name);
  };
  const listening = async (name) => {
    await session(name, "--", "python3", LISTENER);
    await until(`${name} listens`, async () => (await world.ok("logs", name)).includes("listening"));
  };
  const ended = (name) => session(name, "--", "true").then(() => world.ok("wait", name));
  const asked = (text) =>
    until("it asks", async () => (await world.json("inbox")).find((item) => JSON.stringify(item).includes(text)));
  const each = (prepare) => async ({ args, flags }) => {
    for (const arg of args) await prepare(arg, flags);
  };
  const first = (prepare) => ({ args: [arg], flags }) => arg === undefined || prepare(arg, flags);
  const scheduled = async (name) => {
    await world.run("schedule", "rm", name);
    await world.ok("schedule", "add", name, "daily 02:00", "--", "true");
  };
  /** Runs the call as a session's command. */
  const inSession = (meanwhile) => async (words) => {
    const id = await world.ok("run", "--name", `caller-${++turn}`, "--", "roost", ...words);
    await meanwhile?.(id);
    return { code: (await world.run("wait", id)).code, stderr: await world.ok("logs", id) };
  };
  /** Runs the call in a new repository, with one task. */
  const apart = async (prepare) => {
    const other = new Checkout(join(world.folder, `repository-${++turn}`));
    mkdirSync(other.cwd);
    other.git("clone", "-q", repo.cwd, ".");
    other.write({ "worker.sh": '#!/bin/sh\necho "$ROOST_TASK_ID" > made.txt\n' }, 0o755);
    const options = { cwd: other.cwd };
    await prepare?.(other, options);
    return (words) => world.run(...words, options);
  };

  const stages = {
    "task next": () => open(1),
    "task claim": first(open),
    "task edit": first(open),
    "task drop": each(open),
    "task take": first(open),
    "task done": first(claimed),
    "task fail": first(claimed),
    "task release": first(claimed),
    "task reopen": each((id) => world.run("task", "drop", id)),
    "task wait": each((id) => world.run("task", "done", id, "--force")),
    "task log": first(inReview),
    "task diff": first(async (id, { since }) => {
      if (since) await inReview(id).then(() => world.ok("task", "back", id, "Again"));
      await inReview(id);
    }),
    "task back": first(inReview),
    "task merge": async (call) => {
      await each(inReview)(call);
      const { commit } = await world.json("task", "show", call.args[0]);
      return (words) => world.run(...words.map((word) => word === call.flags.commit ? commit : word));
    },
    "task submit": first(async (id) => {
      await open(id);
      new Checkout(await world.ok("task", "take", id)).write({ [`mine-${++turn}.txt`]: "mine\n" });
    }),
    "task assign": ({ args: [id, name] }) => open(id).then(() => listening(name)),
    "init": () => apart(),
    "trust": () => apart((other) => other.write({ "roost.toml": 'verify = "true"\n' })),
    // A command works a task. Agents get an empty board, on which their pool starts with those flags and ends.
    "work": ({ commandLine }) =>
      apart(async (other, options) => {
        if (commandLine.length > 0) return await world.ok("task", "add", "Make it", options);
        other.write({ "roost.toml": 'agent = "pi"\n' });
        await world.ok("trust", options);
      }),
    "pool pause": () => world.run("pool", "resume", 1),
    "pool set": () => world.run("pool", "resume", 1),
    "pool stop": () => world.run("pool", "resume", 1),
    "pool resume": () => world.run("pool", "pause", 1),
    "run": ({ flags }) => flags.name && forget(flags.name),
    "wait": first((name, { idle }) => idle ? listening(name) : ended(name)),
    "rm": each(ended),
    "rename": async ({ args: [id, name] }) => {
      await forget(name);
      const own = await world.ok("run", ...LIVE);
      return (words) => world.run(...words.map((word) => word === id ? own : word));
    },
    ...Object.fromEntries(
      ["logs", "stop", "respawn", "pin", "unpin", "reorder"].map((name) => [name, each((name) => session(name))]),
    ),
    "send": first((name) => name.startsWith("#") ? open(name) : listening(name)),
    "reply": first(async (name) => {
      await session(name, "--", "roost", "ask", `Question ${++turn}?`);
      await asked(`Question ${turn}?`);
    }),
    "dismiss": async ({ args: [id] }) => {
      await until(`notice ${id} is there`, async () => {
        await world.run("wait", await world.ok("run", "--", "false"));
        return (await world.json("inbox")).filter(({ kind }) => kind === "notice").length >= (id ?? 1);
      });
    },
    "ask": ({ args: [question] }) => inSession((id) => asked(question).then(() => world.ok("reply", id, "1"))),
    "peers": () => inSession(),
    "watch": ({ args: [name] }) => ended(name).then(() => inSession()),
    "schedule add": first((name) => world.run("schedule", "rm", name)),
    ...Object.fromEntries(["run", "pause", "resume", "rm"].map((verb) => [`schedule ${verb}`, first(scheduled)])),
    "order rm": first(async (id) => {
      while ((await world.json("order", "list")).length < id) await world.ok("order", "add", `Order ${++turn}`);
    }),
    "status": () => world.ok("ps"),
  };
  return async (name, parsed) => {
    const run = await stages[name]?.(parsed);
    return typeof run === "function" ? run : (words) => world.run(...words.map((word) => word.replace(/^~/, home)));
  };
}
