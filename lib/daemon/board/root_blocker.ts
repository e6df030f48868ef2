import { type Phase, PRIORITIES } from "../../protocol/shapes.ts";
import type { Store } from "../store/store.ts";
import { idsIn } from "./lists.ts";
import { PHASE_OF_CODE } from "./task_row.ts";

/** A task mostly waits on earlier ones, so the first blocked tasks are the nearest to what holds them all up. */
const STARTS_MAX = 64;
const LINKS_MAX = 1000;

/** The lost ones need the user, so they are named before the rest. */
const WANTED: Phase[] = ["failed", "dropped", "ready", "claimed"];

/** A task that the board's blocked tasks wait on, and that is not itself waiting. It reads a bounded part of the board. */
export function rootBlocker(store: Store, board: number, label: string | undefined): number | undefined {
  const blocked = { phases: ["blocked"], priorities: PRIORITIES } as const;
  const waiting = new Set(idsIn(store, { boards: [board], label }, blocked, 0, STARTS_MAX));
  const roots = new Map<Phase, number>();
  const sql = "SELECT id, phase FROM prerequisites CROSS JOIN tasks ON id = prerequisite WHERE task = ? LIMIT ?";
  let linksLeft = LINKS_MAX;
  for (const task of waiting) {
    const links = store.all<{ id: number; phase: number }>(sql, task, linksLeft);
    for (const link of links) {
      const phase = PHASE_OF_CODE[link.phase]!;
      if (phase === "blocked") waiting.add(link.id);
      else if (!roots.has(phase)) roots.set(phase, link.id);
    }
    linksLeft -= links.length;
    if (linksLeft === 0 || roots.has("failed")) break;
  }
  return WANTED.map((phase) => roots.get(phase)).find(Boolean);
}
