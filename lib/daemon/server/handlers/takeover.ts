import { exists } from "../../../platform/home.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { takeoverOps, Workplace } from "../../../protocol/ops/takeover.ts";
import { oneLine } from "../../../protocol/text.ts";
import { statusOf } from "../../board/status.ts";
import { type TaskRow, toTask } from "../../board/task_row.ts";
import { taskTopic } from "../../board/tasks.ts";
import { gateOf, workOf } from "../../gate/work_row.ts";
import type { HandlersOf } from "../handler.ts";
import { Later } from "../later.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";
import { environmentIn } from "./launch.ts";

/** How long a take-over waits for the last attempt's processes to end, or for a checkout to be tidied away. */
export const TAKE_PATIENCE_MS = 60_000;

export function takeoverHandlers(subjects: Subjects): HandlersOf<typeof takeoverOps> {
  const { tasks, records, takeovers, conversations, clerks } = subjects;

  const notTaken = ({ id }: TaskRow): RoostError =>
    new RoostError("conflict", `You have not taken task ${id}. Run \`roost task take ${id}\` first`);
  const later = ({ id }: TaskRow, cause: string): Wait<Workplace> => {
    const empty = new RoostError("timeout", `Task ${id} is yours once ${cause}. Run \`roost task take ${id}\` again`);
    return new Wait<Workplace>({ topics: [taskTopic(id)], waitMs: TAKE_PATIENCE_MS, empty });
  };

  return {
    "task.open"({ id, base, cwd, env, umask = 0o022 }) {
      const task = tasks.load(id);
      const status = statusOf(task);
      if (status.stage === "recalled" && status.isTaken) return later(task, "its worker has ended its processes");
      if (status.stage === "taken") {
        if (records.find(id)?.presence === "due") return later(task, "its old checkout is tidied away");
        takeovers.prepare(task, base, { cwd, env: environmentIn({ env }), umask });
      } else if (status.stage !== "review") throw notTaken(task);

      const row = records.find(id);
      const path = row && row.presence !== "none" ? workOf(row, task.boardPath)!.checkout.path : undefined;
      if (status.stage === "review" && !(path && exists(path))) throw notTaken(task);
      if (!path) return { task: toTask(task), path: takeovers.folderOf(task) ?? cwd, news: [] };
      // Work that the queue could not put on the base cannot be mended anywhere but on that base.
      const hasCollided = row!.outcome === "conflict" || (row!.outcome === "rejected" && row!.returns > 0);
      const opens = status.stage === "review" ? "as it is" : hasCollided ? "on the latest base" : "set up";
      return Later.after(clerks.sendErrand(task, { revises: false, shows: null, opens }), ({ news = [] }) => {
        const current = tasks.load(id);
        if (statusOf(current).stage !== status.stage) throw notTaken(current);
        if (opens === "on the latest base") records.update(records.find(id)!, { outcome: null });
        return { task: toTask(current), path, news };
      });
    },

    "task.attach"({ id, pids }) {
      const task = tasks.load(id);
      const conversation = conversations.bookmarkOf(id);
      if (conversation?.host) {
        const advice = task.state === "done" ? "" : `. \`roost task take ${id}\` brings its work here`;
        throw new RoostError("not_found", `Task ${id}'s conversation is on ${oneLine(conversation.host)}${advice}`);
      }
      const row = records.find(id);
      const gate = row && gateOf(row);
      const checkout = row && row.presence !== "none" ? workOf(row, task.boardPath)!.checkout : null;
      // An agent finds a conversation only in the folder that it had it in.
      const isInReach = !gate?.landing || (checkout && `${conversation?.cwd}/`.startsWith(`${checkout.path}/`));
      if (!conversation || !isInReach) {
        const advice = task.state === "done" ? "" : `. \`roost task take ${id}\` gives you its checkout`;
        throw new RoostError("not_found", `Task ${id} has no agent's conversation to open${advice}`);
      }
      if (pids && statusOf(task).stage !== "taken") throw notTaken(task);
      conversations.requireDetached(id, pids);
      if (pids) conversations.attach(id, pids);
      return { conversation: { ...conversation, isConfined: conversation.isConfined || !!gate?.isConfined }, checkout };
    },
  };
}
