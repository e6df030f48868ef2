import { PRESETS } from "../../../client/agents/presets.ts";
import { findProgram } from "../../../platform/find_program.ts";
import { findToolchains } from "./toolchains.ts";

export interface Draft {
  text: string;
  /** What the user must still see to. */
  remarks: string[];
}

/** JSON's strings are TOML's too. */
function tomlOf(value: string | string[]): string {
  return Array.isArray(value) ? `[${value.map(tomlOf).join(", ")}]` : JSON.stringify(value);
}

/** A key with its comment. One that has no value is commented out, with an example. */
function entry(comment: string, key: string, value: string | string[] | undefined, example: string | string[]): string {
  return `# ${comment}\n${value?.length ? `${key} = ${tomlOf(value)}` : `# ${key} = ${tomlOf(example)}`}`;
}

/** A first project file for the checkout at `top`, whose pool is to run the first of `agents`. */
export function draftProject(top: string, agents: string[]): Draft {
  const toolchains = findToolchains(top);
  const joined = (key: "setup" | "verify"): string => toolchains.flatMap((found) => found[key] ?? []).join(" && ");
  const cache = [...new Set(toolchains.flatMap(({ cache }) => cache))];
  const others = agents.length > 1 ? ` Also installed: ${agents.slice(1).join(", ")}.` : "";
  const text = [
    "# The keys are the long flags of `roost work`, and a flag overrides its key. After an edit, run `roost trust`.",
    entry(`In a list, the next agent takes over while one is at its limit.${others}`, "agent", agents[0], "claude") +
    "\njobs = 2",
    entry("Prepares each task's checkout.", "setup", joined("setup"), "make deps") +
    (cache.length > 0 ? `\ncache = ${tomlOf(cache)}` : ""),
    entry("Must pass before a task is done, whoever works it.", "verify", joined("verify"), "make test"),
    "# Merge what passes, without your review.\n# merge = true",
    entry("A change to these paths, or to this file, always waits for your review.", "protect", undefined, [
      ".github/",
    ]),
  ].join("\n\n") + "\n";
  const remarks = [
    agents.length === 0 &&
    `No agent is installed. Install one, as with \`${
      PRESETS.claude!.install
    }\`, set \`agent\`, and run \`roost trust\``,
    !joined("verify") &&
    "No test command was found, so nothing checks the agents' work. Set `verify`, and run `roost trust`",
    ...toolchains.map(({ program }) =>
      !findProgram(program) && `The commands need ${program}, which is not on your PATH`
    ),
  ];
  return { text, remarks: remarks.filter((remark) => remark !== false) };
}
