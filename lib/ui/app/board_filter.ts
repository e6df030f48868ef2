import { TITLE_MAX } from "../../protocol/limits.ts";
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import { type Phase, PHASES } from "../../protocol/shapes.ts";

export interface BoardFilter extends Pick<ArgsOf<"task.list">, "label" | "search"> {
  state: readonly Phase[];
  id?: number;
}

/** Reads `#7`, `is:STATE` and `label:NAME`. The other words are looked for in titles. */
export function parseBoardFilter(typed: string): BoardFilter {
  const id = Number(/^#(\d{1,15})$/.exec(typed)?.[1]) || undefined;
  const states: string[] = [];
  let label: string | undefined;
  const search = typed.replace(/(?:^| )(is|label):(\S*)/gi, (_, name: string, value: string) => {
    if (name.toLowerCase() === "label") label = value || undefined;
    else states.push(...value.toLowerCase().replace("open", "ready,blocked").split(","));
    return "";
  }).trim().slice(0, TITLE_MAX);
  const state = PHASES.filter((phase) => states.length === 0 || states.some((start) => phase.startsWith(start)));
  return { id, state, label, search: search || undefined };
}
