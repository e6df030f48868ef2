import type { planOps } from "../../protocol/ops/plans.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";

export function planHandlers(_daemon: Daemon): HandlersOf<typeof planOps> {
  return {};
}
