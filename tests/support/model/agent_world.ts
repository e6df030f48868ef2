import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../until.ts";
import { agentEnvironment } from "./agent_home.ts";
import { startModel } from "./server.ts";

/** All that a world keeps of the developer's own variables, among which may be real keys and providers. */
const KEPT = /^(PATH|TMPDIR|LANG|NO_COLOR|ROOST_.*|SCRATCH_HOME_OF_ROOST|GIT_.*)$/;

/**
 * Starts a scripted model, and points every agent that the world runs at it.
 *
 * @example await using model = useModel(world, ({ results }) => [{ tool: "peers" }, { text: "Seen" }][results.length]);
 */
export function useModel(world, script) {
  const model = startModel(script);
  for (const name of Object.keys(world.env)) if (!KEPT.test(name)) delete world.env[name];
  Object.assign(world.env, agentEnvironment(join(world.folder, "user"), model.url, world.env.PATH));
  return model;
}

/** The id of the task that a pool gave to this conversation, if it did. */
export function taskOf({ said }) {
  const id = /^# Task (\d+):/m.exec(said)?.[1];
  return id && Number(id);
}

/** Waits until the session, by its name or id, passes `test` or is in the state so named, and returns it. */
export function untilSession(world, name, test) {
  return until(`${name} is ${test}`, async () => {
    const session = (await world.json("ps")).find((session) => session.name === name || session.id === name);
    return session && (typeof test === "string" ? session.state === test : test(session)) && session;
  });
}

/** Waits for the first question or permission prompt in the inbox. */
export function untilAsked(world) {
  return until(
    "something is asked",
    async () => (await world.json("inbox")).find(({ kind }) => kind === "question" || kind === "permission"),
  );
}

export function writeConfig(world, config) {
  mkdirSync(world.home.folder, { recursive: true, mode: 0o700 });
  writeFileSync(world.home.config, JSON.stringify(config));
}
