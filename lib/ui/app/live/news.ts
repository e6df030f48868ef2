/** Which entries of the feed may have changed what a screen shows. */
import type { FeedEntry } from "../../../protocol/shapes.ts";

export type News = Pick<FeedEntry, "kind" | "why" | "task" | "session">;

export const concernsInbox = ({ why }: News): boolean => why !== "report" && why !== "add";
export const concernsBoard = ({ kind, why }: News): boolean => kind !== "session" || why === "rename";
export const concernsFleet = ({ kind, why }: News): boolean => kind !== "task" || (why !== "add" && why !== "note");
