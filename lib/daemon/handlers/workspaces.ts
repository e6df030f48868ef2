import type { workspaceOps } from "../../protocol/ops/workspaces.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";

export function workspaceHandlers(_daemon: Daemon): HandlersOf<typeof workspaceOps> {
  return {};
}
