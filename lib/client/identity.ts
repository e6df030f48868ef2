import type { Home } from "../platform/home.ts";

export interface SessionIdentity {
  session: string;
  token: string;
}

/** The session that this process runs in, unless another home issued its variables. */
export function inheritedIdentity(
  home: Home,
  env: Record<string, string | undefined> = process.env,
): SessionIdentity | undefined {
  const { ROOST_SESSION: session = "", ROOST_TOKEN: token = "", ROOST_SOCKET: socket } = env;
  // Half an identity is refused by the daemon, which is safer than taking it for the hub.
  if (!session && !token) return undefined;
  if (socket && !home.hasSocket(socket)) return undefined;
  return { session, token };
}
