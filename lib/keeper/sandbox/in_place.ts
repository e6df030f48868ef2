import type { KeeperContext } from "../context/keeper_context.ts";
import type { Sandbox } from "./sandbox.ts";

/**
 * Runs `use` for work in the session's own folder, with a sandbox around that if the user asked for one.
 *
 * @param isConfined The task's gate asks for one.
 */
export async function inPlace<Result>(
  { home, session, launch, env }: KeeperContext,
  isConfined: boolean | undefined,
  use: (sandbox: Sandbox | undefined) => Promise<Result>,
): Promise<Result> {
  if (!isConfined && launch.sandbox !== "on") return await use(undefined);
  const { sandboxForFolder } = await import("./sandbox.ts");
  const sandbox = sandboxForFolder(home, { env, scratch: home.sessionFolder(session) }, launch.cwd);
  return await use(sandbox).finally(() => sandbox.close());
}
