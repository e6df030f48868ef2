import type { CostGroup } from "../../../protocol/costs.ts";
import { costTable, totalLines } from "../../text/costs.ts";
import type { Hub } from "../hub.ts";

/** The rows of each table, in the order of the tables. */
const ROWS: [CostGroup, number][] = [["agent", 20], ["model", 20], ["day", 7], ["task", 200]];

/** Fills the screen with what `roost cost` prints, for each of its groups. */
export async function showCosts(hub: Hub): Promise<void> {
  const { client, overview: { board } } = hub.live;
  const pages = await Promise.all(ROWS.map(([by, limit]) => client.call("costs", { by, limit, board })));
  const tables = await Promise.all(pages.map(({ rows }, at) => rows.length > 0 ? costTable(ROWS[at]![0], rows) : ""));
  const lines = [totalLines(pages[0]!), ...tables].filter(Boolean).join("\n\n").split("\n");
  hub.zoom({ kind: "text", key: "costs", version: lines, title: "Costs", lines: () => lines });
}
