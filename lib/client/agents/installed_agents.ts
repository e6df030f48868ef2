import { readConfig } from "../../platform/config.ts";
import { findProgram } from "../../platform/find_program.ts";
import type { Home } from "../../platform/home.ts";
import { PRESETS } from "./presets.ts";

/** The names of the presets and of the user's own agents, and of those whose program is on the PATH. */
export function agentNames(home: Home): { known: string[]; installed: string[] } {
  const configured = readConfig(home).agents;
  const known = Object.keys({ ...PRESETS, ...configured });
  const installed = known.filter((name) =>
    findProgram((configured[name]?.command ?? PRESETS[name]?.command)?.[0] ?? "")
  );
  return { known, installed };
}
