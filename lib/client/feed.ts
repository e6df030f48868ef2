import type { FeedEntry } from "../protocol/shapes.ts";
import type { Client } from "./client.ts";

export interface FeedFollower {
  /** Start after this entry. Without it, start from now. */
  after?: number;
  onEntry(entry: FeedEntry): void;
  /** Entries were missed, because the feed no longer keeps them. */
  onGap?(): void;
}

/**
 * Follows the feed, across lost connections, with no entry missed or repeated. One follower per client.
 *
 * @returns The function that stops it.
 */
export function followFeed(client: Client, { after, onEntry, onGap }: FeedFollower): () => void {
  let cursor = after;
  const subscribe = (): void =>
    client.greet("subscribe", { after: cursor }, (result) => {
      cursor = result.cursor;
      if (result.gap) onGap?.();
    });
  const stops = [
    client.on("connect", subscribe),
    client.on("push", (push) => {
      if (push.event === "gap") onGap?.();
      if (push.event !== "feed") return;
      cursor = push.entry.seq;
      onEntry(push.entry);
    }),
  ];
  if (client.isConnected) subscribe();
  else client.open();
  return () => stops.forEach((stop) => stop());
}
