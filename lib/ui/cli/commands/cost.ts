import { COST_GROUPS, type CostGroup, type TaskCostRow } from "../../../protocol/costs.ts";
import { excerpt } from "../../../protocol/text.ts";
import { costTable, totalLines } from "../../text/costs.ts";
import { type Flag, integer, toggle, usageError } from "../../text/flags.ts";
import { dim } from "../../text/style.ts";
import { type Command, command } from "../command.ts";

/** Tasks in a table unless `--limit` says otherwise. */
const TABLE_ROWS = 50;

const by: Flag<CostGroup> = {
  value: "GROUP",
  help: `Sum by ${COST_GROUPS.join(", ")}; the default is task`,
  choices: COST_GROUPS,
  parse(typed) {
    const group = COST_GROUPS.find((group) => group === typed.trim().toLowerCase());
    if (!group) throw usageError(`"${excerpt(typed, 40)}" is nothing to sum by. Use ${COST_GROUPS.join(", ")}`);
    return group;
  },
};

export const commands: Command[] = [
  command({
    name: "cost",
    summary: "Sum the tokens, cost and time of this repository's agents",
    flags: {
      by,
      limit: integer(`At most N rows; a table of tasks has the newest ${TABLE_ROWS} by default`, { min: 1 }),
      all: toggle("Every board, not only this repository's"),
    },
    details:
      "The prices are those that the agents tell. One that is not told is unknown, and a sum without it ends in +.",
    example: "roost cost --by model",
    async run(context) {
      const { client, board, json, flags: { by = "task", all } } = context;
      const limit = context.flags.limit ?? (json || by !== "task" ? undefined : TABLE_ROWS);
      const { rows, total, planning, other, ...page } = await client.call("costs", { by, all, board, limit });
      while (page.before !== null && rows.length !== limit) {
        const next = await client.call("costs", {
          by,
          all,
          board,
          before: page.before,
          limit: limit && limit - rows.length,
        });
        (rows as TaskCostRow[]).push(...next.rows as TaskCostRow[]);
        page.before = next.before;
      }
      await context.print({ by, rows, total, planning, other }, async () => {
        const more = page.before === null ? "" : `\n${dim("Older tasks are not shown: raise --limit")}`;
        const table = rows.length > 0 ? `${await costTable(by, rows)}${more}\n\n` : "";
        return table + totalLines({ total, planning, other });
      });
    },
  }),
];
