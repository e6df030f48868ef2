/** Picks the concierge's model where the user has named none. */
import { spawn } from "node:child_process";
import type { Agent } from "../../client/agents/presets.ts";
import { within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import { LineReader } from "../../protocol/line_reader.ts";

const PROBE_ARGS = ["--mode", "rpc", "--no-session", "-ne", "-ns", "-nc", "-np", "--no-approve"];
const PROBE_PATIENCE_MS = 20_000;
const SMALL = /\b(haiku|mini|flash)\b/;
const SPECIAL = /\b(audio|codex|exp|image|lite|live|preview|realtime|search|tts)\b|:(?!\d)/;

export interface PiModel {
  provider: string;
  id: string;
  cost: { input: number; output: number };
}

/**
 * Undefined leaves the choice to the agent.
 *
 * @throws {RoostError} `not_found` if pi has the key to no model.
 */
export async function cheapModelFor(agent: Agent, env: Environment): Promise<string | undefined> {
  if (agent.name === "claude") return "haiku";
  if (agent.driver !== "pi") return undefined;
  const { usual, models } = await askPi(agent, env) ?? {};
  if (models?.length === 0) {
    throw new RoostError("not_found", `${agent.name} has no model to use. Run it once and log in, or set an API key`);
  }
  const chosen = usual && models && smallSibling(usual, models);
  return chosen && `${chosen.provider}/${chosen.id}`;
}

/**
 * The newest small model of the same provider and family that costs less, else the usual one. The lowest price alone
 * would often pick a model that is retired, or too weak to call tools.
 */
export function smallSibling(usual: PiModel, models: PiModel[]): PiModel {
  const price = ({ cost }: PiModel): number => cost.input + cost.output;
  const family = ({ provider, id }: PiModel): string => `${provider}/${id.split("-")[0]}`;
  const version = ({ id }: PiModel): string => id.match(/\b\d{1,2}(?!\d)/g)?.join(".") ?? "";
  const siblings = models.filter((model) =>
    family(model) === family(usual) && SMALL.test(model.id) && !SPECIAL.test(model.id) &&
    price(model) > 0 && price(model) < price(usual)
  );
  const newestFirst = (a: PiModel, b: PiModel): number =>
    version(b).localeCompare(version(a), "en", { numeric: true }) || a.id.length - b.id.length;
  return siblings.sort(newestFirst)[0] ?? usual;
}

/** Calls no model. If pi fails here it will fail as the concierge too, and the cause is told then. */
async function askPi(agent: Agent, env: Environment): Promise<{ usual?: PiModel; models?: PiModel[] } | undefined> {
  const [program, ...args] = agent.command;
  const child = spawn(program!, [...args, ...PROBE_ARGS], {
    env: { ...env, ...agent.env },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const told = Promise.withResolvers<{ usual?: PiModel; models?: PiModel[] } | undefined>();
  const answers = new Map<string, { model?: PiModel; models?: PiModel[] } | undefined>();
  const reader = new LineReader();
  child.stdout.on("data", (chunk: Uint8Array) =>
    reader.push(chunk, (line) => {
      try {
        const { type, command, data } = JSON.parse(line);
        if (type === "response") answers.set(command, data);
      } catch {
        // A wrapper script may print too.
      }
      if (answers.size < 2) return;
      told.resolve({ usual: answers.get("get_state")?.model, models: answers.get("get_available_models")?.models });
    }));
  child.on("error", () => told.resolve(undefined)).on("close", () => told.resolve(undefined));
  child.stdin.on("error", () => {}).write('{"type":"get_state"}\n{"type":"get_available_models"}\n');
  const result = await within(PROBE_PATIENCE_MS, told.promise);
  child.stdin.end();
  child.kill();
  return result;
}
