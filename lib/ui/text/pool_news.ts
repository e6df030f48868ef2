import type { Why } from "../../protocol/feed_events.ts";
import { MERGE_QUEUE } from "../../protocol/gate.ts";
import type { PoolStatus } from "../../protocol/ops/pools.ts";
import type { FeedEntry } from "../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import { cyan, dim, green, magenta, red, yellow } from "./style.ts";

/** Follows the feed from a pool's start, and gives the line that stays on screen for each entry that is news of it. */
export function poolNews({ pool, workers: first }: PoolStatus): (entry: FeedEntry) => string | undefined {
  const marks: Partial<Record<Why, string>> = {
    done: green("✓"),
    review: magenta("◆"),
    retry: yellow("↻"),
    fail: red("✗"),
  };
  const workers = new Set(first.map(({ name }) => name));
  /** The tasks that its workers were the last to claim. The merge queue and the user also act on other pools' tasks. */
  const tasks = new Set<number | undefined>();

  return ({ kind, why, who, board, task, session, subject = "", text = "" }) => {
    if (board !== pool.board) return undefined;
    if (kind === "pool") {
      const isOwn = subject === `pool ${pool.id}`;
      if (isOwn && why === "hire") workers.add(text);
      return isOwn && why === "pause" ? yellow(`Paused ${oneLine(text)}`) : undefined;
    }
    if (kind === "question" && why === "ask" && workers.has(who)) {
      return `${yellow("?")} ${oneLine(`${who} asks: ${text}`)}\n${dim(`  → roost reply ${session} TEXT`)}`;
    }
    if (kind === "session" && workers.has(subject) && text && (why === "away" || why === "back" || why === "restart")) {
      return yellow(`! ${oneLine(`${subject}${why === "back" ? " is back" : ":"} ${text}`)}`);
    }
    if (kind === "notice" && who === "roost" && session) return yellow(`! ${oneLine(text)}`);
    if (kind !== "task") return undefined;
    if (why === "claim") tasks[workers.has(who) ? "add" : "delete"](task);
    if (!tasks.has(task)) return undefined;
    if (why === "keep" || why === "overlap") return yellow(`! #${task} ${oneLine(text)}`);
    if (why === "take") return `${cyan("✎")} #${task} ${oneLine(subject)}${dim(": taken over by you")}`;
    const mark = (workers.has(who) || who === MERGE_QUEUE || who === "roost") && marks[why];
    return mark ? `${mark} #${task} ${oneLine(subject)}${text ? dim(`: ${excerpt(text, 160)}`) : ""}` : undefined;
  };
}
