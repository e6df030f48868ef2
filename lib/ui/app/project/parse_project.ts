import { parse, TomlError } from "smol-toml";
import { RoostError } from "../../../protocol/errors.ts";
import { PROJECT_FILE, PROTECTED_MAX } from "../../../protocol/project.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { type Flag, type Flags, usageError } from "../../text/flags.ts";
import { isNear } from "../../text/is_near.ts";
import { CHECKOUT_FLAGS } from "../gate_flags.ts";
import { oppositeOf, type Project, WORK_FLAGS } from "./work_flags.ts";

const protect: Flag<string[]> = {
  value: "PATTERN",
  help: "A path whose change always goes to review",
  parse(typed, earlier = []) {
    // Such a pattern would match nothing, and so protect nothing without a word.
    if (/(^|\/)\.\.(\/|$)|^[~#]|\\[\w.]/.test(typed)) {
      throw usageError(`"${excerpt(typed, 60)}" is no path in the repository. Write it as in .gitignore, with /`);
    }
    if (earlier.length >= PROTECTED_MAX) throw usageError(`It has more than the limit of ${PROTECTED_MAX} patterns`);
    return [...earlier, typed.trim().replace(/^(!?)\.(\/|$)/, "$1/").replace(/^\/$/, "*")];
  },
};

const KEYS: Flags = { ...WORK_FLAGS, protect };

/**
 * Reads the text of the project file at `top`. Each value goes through the parser of its flag.
 *
 * @throws {RoostError} `bad_request`, naming the line.
 */
export function parseProject(top: string, text: string): Project {
  const path = `${top}/${PROJECT_FILE}`;
  const refusal = (line: number, cause: string): RoostError => usageError(`${oneLine(path)}, line ${line}: ${cause}`);
  let keys: Record<string, unknown>;
  try {
    keys = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]!.replace(/^Invalid TOML document: /, "");
    const line = text.split("\n")[error.line - 1] ?? "";
    throw refusal(error.line, `This is not TOML: ${cause}. ${adviceOn(line)}\n  ${excerpt(line, 100)}`);
  }
  const values: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(keys)) {
    const flag = Object.hasOwn(KEYS, key) ? KEYS[key] : undefined;
    if (!flag) throw refusal(lineOf(text, key), unknownKey(key, value));
    try {
      if (flag.value) values[key] = valueOf(flag, value);
      else if (typeof value !== "boolean") throw usageError("It takes true or false, without quotes");
      else values[value ? key : oppositeOf(key)] = true;
      const rival = rivalIn(values);
      if (rival) throw usageError(`It contradicts an earlier line: ${rival}`);
    } catch (error) {
      throw error instanceof RoostError ? refusal(lineOf(text, key), `${key}: ${error.message}`) : error;
    }
  }
  const { protect = [], ...flags } = values;
  return { top, path, text, keys, flags, protect: protect as string[] };
}

/** Names the mistakes that do not show when the line is printed. */
function adviceOn(line: string): string {
  if (/\r(?!$)/.test(line)) return "Its lines end in CR alone. Save it with LF or CRLF";
  if (/[^\S \t\r]|\p{Cf}/u.test(line)) return "The line has a no-break space or an invisible character. Type it again";
  return "Text goes in straight quotes, and a key is given once";
}

/** A list is the flag given once for each of its items, which only a flag that gathers them can take. */
function valueOf(flag: Flag<unknown>, value: unknown): unknown {
  const parsed = [value].flat().reduce((earlier, item) => {
    if (typeof item !== "string" && typeof item !== "number") throw usageError("It takes text in quotes, or a number");
    if (String(item).trim() === "") throw usageError("It is empty. Give it a value, or leave the line out");
    return flag.parse(String(item), earlier);
  }, undefined);
  if (Array.isArray(value) && value.length > 1 && !Array.isArray(parsed)) {
    throw usageError("It takes one value, not a list");
  }
  return parsed;
}

function rivalIn(values: Record<string, unknown>): string | undefined {
  const torn = Object.keys(values).find((name) => values[name] && values[`no-${name}`]);
  if (torn) return `${torn} cannot be both on and off`;
  const asking = values["no-worktree"] && CHECKOUT_FLAGS.find((name) => values[name] !== undefined);
  return asking ? `${asking} needs a worktree` : undefined;
}

function unknownKey(key: string, value: unknown): string {
  const plain = key.trim().replace(/^-+/, "").toLowerCase().replace(/[_ ]/g, "-");
  const names = Object.keys(KEYS);
  const near = names.find((name) => name === plain || KEYS[name]!.short === plain) ??
    names.find((name) => isNear(name, plain));
  const isTable = typeof value === "object" && !Array.isArray(value) && !(value instanceof Date);
  const advice = near
    ? `Did you mean "${near}"?`
    : isTable
    ? "The file has no sections, so its keys stand at the top"
    : `The keys are ${names.filter((name) => !name.startsWith("no-")).join(", ")}`;
  return `There is no key "${excerpt(key, 40)}". ${advice}`;
}

/** The parser gives no positions, except that of an error. So the key is defined once more, above the text. */
function lineOf(text: string, key: string): number {
  try {
    parse(`${JSON.stringify(key)} = 0\n${text}`);
  } catch (error) {
    if (error instanceof TomlError) return Math.max(1, error.line - 1);
  }
  return 1;
}
