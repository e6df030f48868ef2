import { common, createLowlight } from "lowlight";
import type { Line } from "./patch.ts";

/** A longer line is generated, and may take a grammar very long. */
const LINE_MAX_CHARS = 1000;

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], json: ["json5", "jsonl"], bash: ["fish"], c: ["h"] });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** A stretch of a line, and the classes that colour it. */
export type Stretch = [text: string, classes: string];

function coloured(language: string, lines: Line[]): Stretch[][] {
  const rows: Stretch[][] = [[]];
  const walk = (node: Node, classes: string): void => {
    if (node.type === "element") {
      for (const child of node.children) walk(child, (node.properties.className as string[]).join(" "));
    } else if (node.type === "text") {
      node.value.split("\n").forEach((text, at) =>
        at > 0 ? rows.push([[text, classes]]) : rows.at(-1)!.push([text, classes])
      );
    }
  };
  for (const node of lowlight.highlight(language, lines.map(({ text }) => text).join("\n")).children) walk(node, "");
  return rows;
}

/** The syntax colours of a block's lines. Each side is read by itself, since only that is code. */
export function coloursOf(path: string, lines: Line[]): Map<Line, Stretch[]> {
  const language = /[^./]*$/.exec(path)![0].toLowerCase();
  const colours = new Map<Line, Stretch[]>();
  if (!lowlight.registered(language)) return colours;
  for (const other of ["added", "removed"]) {
    if (other === "added" && !lines.some(({ kind }) => kind === "removed")) continue;
    const side = lines.filter(({ kind, text }) => kind !== other && text.length <= LINE_MAX_CHARS);
    coloured(language, side).forEach((stretches, at) => side[at] && colours.set(side[at], stretches));
  }
  return colours;
}
