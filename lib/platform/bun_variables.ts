/**
 * The binary's runtime reads two variables before any of roost's code runs: one turns it into Bun, and the other gives it
 * Bun's flags. The user's own programs may need them, so they are kept from roost's processes only.
 */

type Environment = Record<string, string>;

export const BUN_VARIABLES = ["BUN_BE_BUN", "BUN_OPTIONS"];
const HIDDEN = "ROOST_HIDDEN_";

export function hasBunVariables(env: Environment): boolean {
  return BUN_VARIABLES.some((name) => env[name]);
}

export function withoutBunVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !BUN_VARIABLES.includes(name)));
}

/** For a process of roost's that runs a command of the user's, with {@link revealBunVariables}. */
export function hideBunVariables(env: Environment): Environment {
  return renamed(env, (name) => BUN_VARIABLES.includes(name) ? HIDDEN + name : name);
}

export function revealBunVariables(env: Environment): Environment {
  return renamed(env, (name) => BUN_VARIABLES.find((bare) => name === HIDDEN + bare) ?? name);
}

/** To lay over an environment that another program builds, where a variable can be set but not removed. */
export const BLANK_BUN_VARIABLES: Environment = Object.fromEntries(BUN_VARIABLES.map((name) => [name, ""]));

function renamed(env: Environment, rename: (name: string) => string): Environment {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [rename(name), value]));
}
