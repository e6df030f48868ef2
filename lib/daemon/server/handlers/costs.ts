import type { costOps } from "../../../protocol/ops/costs.ts";
import { sumCosts } from "../../costs/sums.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { boardFor } from "./tasks.ts";

export function costHandlers({ tasks }: Subjects): HandlersOf<typeof costOps> {
  return {
    costs: ({ all, board, ...query }, call) =>
      sumCosts(tasks, { ...query, board: all ? undefined : boardFor(tasks, call, board) }),
  };
}
