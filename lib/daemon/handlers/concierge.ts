import type { conciergeOps } from "../../protocol/ops/concierge.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";

export function conciergeHandlers(_daemon: Daemon): HandlersOf<typeof conciergeOps> {
  return {};
}
