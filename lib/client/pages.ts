/** Whole lists, gathered from the daemon's pages. */
import type { ArgsOf, ResultOf } from "../protocol/ops/mod.ts";
import type { TaskPage } from "../protocol/ops/tasks.ts";
import type { InboxItem, Session } from "../protocol/shapes.ts";
import type { Caller } from "./caller.ts";

/** The pages of a task list, up to `query.limit` tasks in all. */
export async function* taskPages(client: Caller, query: ArgsOf<"task.list">): AsyncGenerator<TaskPage> {
  let { cursor, limit } = query;
  do {
    const page = await client.call("task.list", { ...query, cursor, limit });
    yield page;
    cursor = page.cursor ?? undefined;
    if (limit !== undefined) limit -= page.tasks.length;
  } while (cursor !== undefined && limit !== 0);
}

export async function allSessions(client: Caller): Promise<Session[]> {
  const sessions: Session[] = [];
  for (let cursor: number | null = 0; cursor !== null;) {
    const page: { sessions: Session[]; cursor: number | null } = await client.call("ps", { cursor });
    sessions.push(...page.sessions);
    cursor = page.cursor;
  }
  return sessions;
}

/** The inbox's first `limit` items, and how many it holds. */
export async function inboxItems(
  client: Caller,
  limit: number = Infinity,
): Promise<{ items: InboxItem[]; total: number }> {
  const items: InboxItem[] = [];
  for (let cursor: [number, number] | undefined = undefined;;) {
    const page: ResultOf<"inbox"> = await client.call("inbox", {
      cursor,
      limit: limit === Infinity ? undefined : limit - items.length,
    });
    items.push(...page.items);
    if (!page.cursor || items.length >= limit) return { items, total: page.total };
    cursor = page.cursor;
  }
}
