import type { scheduleOps } from "../../protocol/ops/schedules.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";

export function scheduleHandlers(_daemon: Daemon): HandlersOf<typeof scheduleOps> {
  return {};
}
