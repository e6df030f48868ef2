import { oneLine, repositoryName } from "../../../protocol/text.ts";
import type { Live } from "../../app/live/live.ts";
import { poolLoad, poolSpend, totalOf } from "../../text/facts.ts";
import { progressBar } from "../../text/pool.ts";
import { stallPaint, stallText } from "../../text/stalls.ts";
import { bold, cyan, dim, magenta, STATE_PAINT, yellow } from "../../text/style.ts";
import { dollars } from "../../text/text.ts";
import { cut, fit, grouped, inverse, roughAge, spread, visibleWidth } from "./cells.ts";

const BAR_MIN_CELLS = 6;
const BAR_MAX_CELLS = 30;

function summaryLine({ overview: { board, tasks, sessions, spendTodayUsd } }: Live, width: number): string {
  const name = `${cyan(inverse(bold(" roost ")))} ${
    bold(cut(repositoryName(board) || "default board", width / 6 | 0))
  }`;
  const total = totalOf(tasks);
  const done = total === 0 ? dim("no tasks") : `${bold(grouped(tasks.done))}${dim(`/${grouped(total)} done`)}`;
  const spend = `${dollars(spendTodayUsd)} ${dim("today")} `;
  const counts = (["working", "waiting", "idle", "failed"] as const).filter((state) => sessions[state] > 0)
    .map((state) => STATE_PAINT[state](`${sessions[state]} ${state}`));
  const right = (): string => [...counts, spend].join(dim(" · "));
  const room = (): number => width - visibleWidth(`${name}  ${done}   ${right()}`);
  while (counts.length > 0 && room() < 0) counts.pop();
  const bar = total > 0 && room() >= BAR_MIN_CELLS ? `${progressBar(tasks, Math.min(BAR_MAX_CELLS, room()))} ` : "";
  return spread(`${name}  ${bar}${done}`, right(), width);
}

/** Why nothing moves and what to run, or else the pools at work. It is always there, so that the lists never jump. */
function workLine({ overview: { stalls }, poolsHere }: Live, width: number): string {
  const [stall] = stalls;
  if (!stall) {
    const pools = poolsHere.map((status) =>
      [`pool ${status.pool.id}: ${poolLoad(status)} busy`, poolSpend(status.pool)].filter(Boolean).join(", ")
    );
    return fit(` ${dim(pools.join(" · "))}`, width);
  }
  const more = stalls.length > 1 ? dim(`(+${stalls.length - 1}) `) : "";
  // Part of a command is of no use.
  const next = visibleWidth(stall.next) + 2 > width >> 1 ? "" : `→ ${oneLine(stall.next)}`;
  return spread(` ${stallPaint(stall)(stallText(stall))}`, `${more}${cyan(next)} `, width);
}

function conciergeLine({ concierge: { on, line, lineAt, heldBack } }: Live, width: number): string[] {
  if (!on) return [];
  const said = line ? oneLine(line) : dim("has said nothing yet");
  const note = heldBack
    ? yellow(cut(oneLine(`held back: ${heldBack.reason}`), width >> 1))
    : dim(lineAt ? roughAge(lineAt) : "");
  return [spread(` ${magenta("concierge")} ${said}`, `${note} `, width)];
}

/** The board's progress, the fleet's counts, today's spend, what holds the work up and the concierge's latest line. */
export function headerLines(live: Live, width: number): string[] {
  return [summaryLine(live, width), workLine(live, width), ...conciergeLine(live, width)];
}
