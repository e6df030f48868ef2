import { RoostError } from "../../../protocol/errors.ts";
import type { projectOps } from "../../../protocol/ops/project.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";

export function projectHandlers({ tasks, projects, pools }: Subjects): HandlersOf<typeof projectOps> {
  return {
    project: ({ board }) => ({ text: projects.textOf(tasks.boards.of(board)) }),

    "project-trust"({ board: folder, file }) {
      const board = tasks.boards.of(folder);
      if (board === 0) throw new RoostError("bad_request", `${folder} is not in a git repository`);
      projects.trust(board, file);
      return { pools: pools.live().filter((pool) => pool.board === board).map(({ id }) => id) };
    },
  };
}
