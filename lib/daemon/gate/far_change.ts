import type { Home } from "../../platform/home.ts";
import { readHoldings } from "../../platform/run_files.ts";
import { neverHadText } from "../../protocol/hosts.ts";
import type { AttemptEnd } from "../../protocol/launch.ts";
import { isFar, type SessionRow } from "../fleet/session_row.ts";

/** A far worker's attempt fails if it hands in a commit that its envoy does not know the host to have. */
export function withProvenChange(home: Home, worker: SessionRow, task: number, end: AttemptEnd): AttemptEnd {
  if (!end.collected || !isFar(worker)) return end;
  const { fork, tip } = end.collected.change;
  const holdings = readHoldings(home, worker.id, task);
  const unproven = [fork, tip].find((id) => !holdings.includes(id));
  return unproven ? { outcome: "failed", text: neverHadText(unproven) } : end;
}
