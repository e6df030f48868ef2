/** One part of a log. `output` is whatever a plain program wrote. */
export interface Turn {
  kind: "told" | "said" | "tool" | "remark" | "heading" | "output";
  text: string;
  /** What a tool call gave. */
  output?: string;
}

const MARKS: [mark: string, Turn["kind"]][] = [["> ", "told"], ["* ", "tool"], ["! ", "remark"], ["  ", "said"]];
const HEADING = "── ";
const TOOL_OUTPUT = "  | ";

/** Reads a log by the marks of an agent's transcript. A command's log has only the worker's headings. */
export function turnsOf(log: string, isAgent: boolean): Turn[] {
  const turns: Turn[] = [];
  let isInCheck = false;
  for (const line of log.trimEnd().split("\n")) {
    const last = turns.at(-1);
    if (line.startsWith(HEADING)) {
      turns.push({ kind: "heading", text: line.slice(HEADING.length) });
      isInCheck = true;
    } else if (last?.kind === "tool" && line.startsWith(TOOL_OUTPUT.trimEnd())) {
      last.output = (last.output === undefined ? "" : `${last.output}\n`) + line.slice(TOOL_OUTPUT.length);
    } else if (line === "") {
      if (last?.kind === "said" || last?.kind === "output") last.text += "\n";
    } else {
      // Below a heading, setup or a check writes what it likes, until the agent is told something.
      isInCheck &&= !line.startsWith("> ");
      const [mark, kind] = isAgent && !isInCheck && MARKS.find(([mark]) => line.startsWith(mark)) || ["", "output"];
      const text = line.slice(mark.length);
      if (last?.kind === kind && kind !== "tool" && kind !== "remark") last.text += `\n${text}`;
      else turns.push({ kind, text });
    }
  }
  return turns;
}
