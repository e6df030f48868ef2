import type { PlanItem, PlanState } from "../../protocol/plan.ts";
import { keyword, type Notices, quoted } from "./plan.ts";

type Meaning = PlanState | "started" | "blocked" | "deferred";

const WORDS: Record<string, string> = {
  open: "open todo pending new ready backlog notstarted planned reopened",
  done: "done closed complete completed finished resolved passed merged",
  dropped: "cancelled canceled wontdo won'tdo wontfix won'tfix rejected skipped abandoned obsolete duplicate archived",
  started: "inprogress doing active review inreview hooked",
  blocked: "blocked",
  deferred: "deferred onhold postponed draft icebox",
};
const MEANINGS = new Map(
  Object.entries(WORDS).flatMap(([meaning, words]) => words.split(" ").map((word) => [word, meaning as Meaning])),
);
const EFFECTS = {
  started: "is open, since nobody holds it here",
  blocked: "is open, and waits only for its prerequisites",
  deferred: "is dropped, so that no worker takes it; `roost task reopen` revives it",
  unknown: "is open: roost has no such state",
};

export function isStatus(word: string): boolean {
  return MEANINGS.has(word);
}

export function isDone(written: string): boolean {
  return MEANINGS.get(keyword(written)) === "done";
}

export function isStillToDo(written: string): boolean {
  return ["open", "started", "blocked"].includes(MEANINGS.get(keyword(written)) ?? "");
}

/** The state for a tracker's status. A status that roost cannot keep as it is gets a notice, and `isChanged`. */
export function readStatus(
  written: string | undefined,
  { line, id, tool }: { line: number; id: string; tool: string },
  notices: Notices,
): Pick<PlanItem, "state" | "reason"> & { isChanged: boolean } {
  const word = keyword((written || "open").replace(/^[^\p{L}]+/u, ""));
  const meaning = MEANINGS.get(word) ?? "unknown";
  if (meaning === "dropped") return { state: meaning, reason: `${quoted(written)} in ${tool}`, isChanged: false };
  if (meaning === "open" || meaning === "done" || meaning === "failed") return { state: meaning, isChanged: false };
  notices.add(line, `${quoted(id)} was ${quoted(written)} and ${EFFECTS[meaning]}`, word);
  const isDeferred = meaning === "deferred";
  return {
    state: isDeferred ? "dropped" : "open",
    reason: isDeferred ? `Deferred in ${tool}` : undefined,
    isChanged: true,
  };
}
