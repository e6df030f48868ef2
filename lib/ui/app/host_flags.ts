import { execFileSync } from "node:child_process";
import { readConfig } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { hostNamed } from "../../platform/hosts.ts";
import { RoostError } from "../../protocol/errors.ts";
import { type FarTerms, LOCAL } from "../../protocol/hosts.ts";
import type { Launch } from "../../protocol/launch.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import { excerpt } from "../../protocol/text.ts";
import { type FlagValues, usageError } from "../text/flags.ts";
import type { Asked } from "./launch.ts";
import type { POOL_FLAGS } from "./pool_request.ts";

/** The terms for a pool that has a host besides this machine. Refuses at once what could not work there. */
export async function farTermsFrom(
  { flags, home }: Asked<FlagValues<typeof POOL_FLAGS>>,
  launch: Launch,
  gate: GateTerms | undefined,
): Promise<FarTerms> {
  const hosts = flags.host!.map((host) => host === LOCAL ? host : pinned(home, host, launch.env));
  const twice = hosts.find((host, index) => hosts.indexOf(host) !== index);
  if (twice) throw usageError(`--host ${twice} is given twice. -j says how many workers each host has`);
  const variables = flags.env ?? [];
  for (const name of variables) {
    if (name.includes("=")) throw usageError("--env takes a variable's name, and sends the value that it has here");
    if (!Object.hasOwn(launch.env, name)) throw usageError(`--env ${excerpt(name, 80)}: that variable is not set`);
  }
  if (gate?.verify !== undefined && !gate.worktree) {
    throw usageError("--verify with --host needs checkouts, since no host has this folder. Run it in a git repository");
  }
  if (gate?.worktree) await refuseLargeFiles(launch);
  const sandbox = flags.sandbox
    ? "required"
    : launch.sandbox === "on" || launch.sandbox === "unavailable"
    ? "preferred"
    : "off";
  return { hosts, variables, leaseMs: Math.round(readConfig(home).hostLeaseSeconds * 1000), sandbox };
}

/** A later `kubectl config use-context` must not move a pool to another cluster. */
export function pinned(home: Home, host: string, env: Environment): string {
  hostNamed(home, host);
  if (!host.startsWith("k8s:///")) return host;
  try {
    const context = execFileSync("kubectl", ["config", "current-context"], { env, encoding: "utf8", stdio: "pipe" });
    return `k8s://${context.trim()}${host.slice("k8s://".length)}`;
  } catch {
    throw new RoostError("not_found", `${host} names no context, and \`kubectl config current-context\` gives none`);
  }
}

/** A host would commit a pointer whose file never reaches the user. */
async function refuseLargeFiles(launch: Launch): Promise<void> {
  const { tryGit } = await import("../../git/run_git.ts");
  const args = ["grep", "--quiet", "--extended-regexp", "^[^#]*filter=lfs", "HEAD", "--", ":/*.gitattributes"];
  if (!(await tryGit(launch, args, { searchesUp: true })).ok) return;
  throw new RoostError("unsupported", "This repository uses Git LFS, whose files roost does not carry to other hosts");
}
