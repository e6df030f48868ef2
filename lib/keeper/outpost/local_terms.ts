/** What the user's terms come to on a host. */
import { basename } from "node:path";
import { StartError } from "../../platform/child.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { sandboxFault } from "../../platform/sandbox_tool.ts";
import type { Work } from "../../protocol/gate.ts";
import type { FarTerms } from "../../protocol/hosts.ts";
import { mirrorPath } from "./mirrors.ts";

/** Set for all that runs in a pod, which is its sandbox. */
export const ENCLOSED_VARIABLE = "ROOST_HOST_ENCLOSED";

/** The task's work, with the paths that it has on the host. */
export function workHere(home: Home, { checkout, ...rest }: Work): Work {
  const paths = {
    repository: mirrorPath(home, checkout.repository),
    path: `${home.checkouts}/${basename(checkout.path)}`,
  };
  return { ...rest, checkout: { ...checkout, ...paths } };
}

let probed: { fault: string | undefined } | undefined;

/**
 * Whether roost's sandbox is to be used.
 *
 * @throws {StartError} If the user has asked for it and none can start.
 */
export function isConfinedHere({ sandbox }: FarTerms, env: Environment): boolean {
  if (sandbox === "off" || env[ENCLOSED_VARIABLE]) return false;
  const { fault } = probed ??= { fault: sandboxFault(env) };
  if (fault && sandbox === "required") throw new StartError(`No sandbox can start: ${fault}`);
  return !fault;
}
