import { type Phase, PHASES } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { GraphTask } from "./graph_layout.ts";

/** Fill, border and text, each set so that a node reads alike on a light and a dark page. */
const COLOURS: Record<Phase, [string, string, string]> = {
  claimed: ["#fff3c4", "#bf8700", "#3b2300"],
  review: ["#f3e5ff", "#8250df", "#2e1461"],
  ready: ["#ddf4ff", "#0969da", "#002155"],
  blocked: ["#ffffff", "#8c959f", "#24292f"],
  failed: ["#ffebe9", "#cf222e", "#4c0014"],
  done: ["#dafbe1", "#1a7f37", "#002d11"],
  dropped: ["#eaeef2", "#afb8c1", "#6e7781"],
};

/** A Mermaid flowchart, a line at a time, with an arrow from each prerequisite to the task that waits on it. */
export function* mermaidLines(tasks: GraphTask[]): Generator<string> {
  const shown = new Set(tasks.map(({ id }) => id));
  yield "flowchart LR";
  for (const { id, title, phase } of tasks) yield `  t${id}["${asText(`#${id} ${title}`)}"]:::${phase}`;
  for (const { id, after } of tasks) for (const other of after) if (shown.has(other)) yield `  t${other} --> t${id}`;
  for (const phase of PHASES.filter((phase) => tasks.some((task) => task.phase === phase))) {
    const [fill, stroke, color] = COLOURS[phase];
    yield `  classDef ${phase} fill:${fill},stroke:${stroke},color:${color}`;
  }
}

/** Mermaid reads HTML, Markdown, maths, icons and directives inside a label, so most punctuation goes as entity codes. */
function asText(text: string): string {
  return oneLine(text).replace(/[^\w ,.?'()/+=\-\u00a0-\u{10ffff}]|[_°¶ﬂ]/gu, (char) => `#${char.codePointAt(0)};`)
    .replace(/(?<=direction) /gi, "#32;");
}
