import { BLANK_BUN_VARIABLES } from "../../platform/bun_variables.ts";
import { selfCommand } from "../../platform/self.ts";
import source from "./pi_extension_source.js" with { type: "text" };

/**
 * The text of roost's extension for pi, bound to this program.
 *
 * @param managed Whether it is for a pi that a keeper runs, rather than for the user's own.
 * @param ownVariables Variables that are set for pi alone, and that the commands it runs must not inherit.
 */
export function piExtension({ managed, ownVariables }: { managed: boolean; ownVariables?: string[] }): string {
  return `${source}\nconst SETTINGS = ${
    JSON.stringify({ command: selfCommand("mcp", "--pi"), env: BLANK_BUN_VARIABLES, managed, ownVariables })
  };\n`;
}
