import { outputColumns } from "../../platform/stdio.ts";
import type { Phase } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { bold, dim, PHASE_MARKS, plain, STATE_PAINT } from "../text/style.ts";
import { widthsFor } from "../text/table.ts";
import { idList } from "../text/text.ts";
import { type GraphRow, type GraphTask, layOut } from "./graph_layout.ts";

const LINKS_SHOWN = 8;
const TITLE_MIN_WIDTH = 16;

/** The plan as trees for a terminal, with a key to the marks at the end. */
export async function treeLines(tasks: GraphTask[]): Promise<string[]> {
  const columns = outputColumns();
  const widths = columns < Infinity
    ? await widthsFor(tasks.map(({ title, holder }) => title + (holder ?? "")))
    : undefined;
  const rows = [...layOut(tasks)];
  const lines = rows.flatMap((row, index) => {
    const { branches, task: { id, phase, title } } = row;
    const isTree = branches === "" && Boolean(rows[index + 1]?.branches);
    const room = columns - branches.length - `○ #${id} `.length;
    const remark = widths?.cut(remarkOf(row), Math.max(1, room - TITLE_MIN_WIDTH)) ?? remarkOf(row);
    const fitted = widths?.cut(oneLine(title), room - widths.of(remark)) ?? oneLine(title);
    const paint = phase === "done" || phase === "dropped" ? dim : isTree ? bold : plain;
    const line = `${dim(branches)}${STATE_PAINT[phase](PHASE_MARKS[phase])} ${dim(`#${id}`)} ${paint(fitted)}${
      dim(remark)
    }`;
    const standsApart = index > 0 && branches === "" && (isTree || rows[index - 1]!.branches !== "");
    return standsApart ? ["", line] : line;
  });
  const counts = Map.groupBy(tasks, ({ phase }) => phase);
  const key = (Object.keys(PHASE_MARKS) as Phase[]).filter((phase) => counts.has(phase))
    .map((phase) => `${STATE_PAINT[phase](PHASE_MARKS[phase])} ${counts.get(phase)!.length} ${phase}`);
  return lines.concat("", key.join("   "));
}

function remarkOf({ task, also, continued }: GraphRow): string {
  const remarks = [
    task.holder && `held by ${oneLine(task.holder)}`,
    also.length > 0 && `${also.length < task.after.length ? "also after" : "after"} ${idList(also, LINKS_SHOWN)}`,
    continued && (continued === "below" ? "continued below" : "continued"),
  ].filter(Boolean);
  return remarks.length > 0 ? `  (${remarks.join("; ")})` : "";
}
