/** Telling a user who looks elsewhere that something waits: in the tab's title, and by the browser's notifications. */
import type { InboxItem } from "../../../../protocol/shapes.ts";
import { excerpt } from "../../../../protocol/text.ts";
import { addressOf, headlineOf, keyOf } from "./inbox_items.ts";
import { model } from "./model.ts";
import { go } from "./route.ts";
import { recall, remember } from "./storage.ts";

/** More than this at once are told as a count. */
const TOLD_SINGLY_MAX = 3;

export const canNotify = "Notification" in globalThis && isSecureContext;

export function isNotifying(): boolean {
  return canNotify && Notification.permission === "granted" && recall("notifies") === true;
}

export async function toggleNotifying(): Promise<string> {
  const isWanted = !isNotifying();
  if (isWanted && await Notification.requestPermission() !== "granted") {
    throw new Error("The browser forbids notifications from this page. Allow them in its settings for this site");
  }
  remember("notifies", isWanted);
  return isWanted ? "You are notified while this tab is in the background" : "Notifications are off";
}

function notify(title: string, body: string, tag: string, address: string): void {
  try {
    const notification = new Notification(title, { body: excerpt(body, 200), tag, icon: "/icon.svg" });
    notification.onclick = () => {
      focus();
      go(address);
      notification.close();
    };
  } catch {
    remember("notifies", false);
    model.say(
      "This browser lets no page notify by itself. The `notify` command in config.json can reach a phone",
      true,
    );
  }
}

function tell(fresh: InboxItem[], count: number): void {
  if (count > TOLD_SINGLY_MAX || count > fresh.length) {
    return notify("roost", `${count} more wait for you`, "more", "#/");
  }
  for (const item of fresh) notify(excerpt(headlineOf(item), 100), item.text, keyOf(item), addressOf(item));
}

export function watchAttention(): void {
  let seen: typeof model.inbox;
  model.watchers.add(() => {
    const { inbox } = model;
    if (!inbox || inbox === seen) return;
    document.title = inbox.total > 0 ? `(${inbox.total}) roost` : "roost";
    if (seen && isNotifying() && !document.hasFocus()) {
      const known = new Set(seen.items.map(keyOf));
      // An item that has only moved up into the loaded part of a long inbox is no news.
      const newest = seen.total > seen.items.length ? Math.max(...seen.items.map(({ at }) => at)) : 0;
      const fresh = inbox.items.filter((item) => !known.has(keyOf(item)) && item.at > newest);
      tell(fresh, Math.max(fresh.length, inbox.total - seen.total));
    }
    seen = inbox;
  });
}
