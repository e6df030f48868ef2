import type { FeedEntry } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import { Selection } from "../../app/live/selection.ts";
import { describeEntry } from "../../text/fleet.ts";
import { bold, cyan, dim, green, magenta, type Paint, plain, red, yellow } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import { clock } from "../../text/text.ts";
import type { Binding } from "../actions/action.ts";
import type { Subject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import type { Box } from "../view/box.ts";
import { Pane } from "./pane.ts";

const KEPT_ENTRIES = 2000;
const FIRST_ENTRIES = 300;
/** Steps that would bury the news: a busy agent reports each second. `roost events` has them all. */
const ROUTINE = new Set(["report", "working", "idle", "spawn", "worktree", "deliver", "wake"]);
const PAINTS = new Map<string, Paint>([
  ["done", green],
  ["merge", green],
  ["claim", cyan],
  ["review", magenta],
  ["ask", yellow],
  ["retry", yellow],
  ["fail", red],
  ["failed", red],
]);

function aboutOf({ kind, task, subject, text, who }: FeedEntry): string {
  const about = kind === "task" ? `#${task} ${subject ?? ""}` : (subject !== who || !text) && subject;
  return [about, text].filter(Boolean).join(": ");
}

/** The latest entries, newest first. At the top it follows the feed; further down it holds still. */
export class FeedPane extends Pane<FeedEntry> {
  readonly title = "Feed";
  readonly list: Selection<FeedEntry> = new Selection(({ seq }) => seq);
  protected readonly emptyText = "Nothing has happened yet";
  protected readonly columns: Column<FeedEntry>[] = [
    { text: ({ at }) => clock(at), paint: () => dim },
    {
      text: ({ kind, why }) => kind === "task" ? why : `${kind} ${why}`,
      paint: ({ why }) => PAINTS.get(why) ?? plain,
      share: 0.25,
    },
    { text: aboutOf, fills: true },
    { text: ({ who }) => who, paint: () => dim, share: 0.16, align: "right" },
  ];
  /** Oldest first. */
  #entries: FeedEntry[] = [];
  #isStale = false;

  /** Loads the entries that came before the hub was opened. Resolves to the cursor to follow the feed from. */
  async loadRecent(): Promise<number> {
    const { events, cursor } = await this.live.client.call("events", { last: FIRST_ENTRIES });
    for (const entry of events) this.hear(entry);
    return cursor;
  }

  reload(): Promise<void> {
    return Promise.resolve();
  }

  hear(entry: FeedEntry): void {
    if (ROUTINE.has(entry.why)) return;
    if (this.#entries.push(entry) >= 2 * KEPT_ENTRIES) this.#entries = this.#entries.slice(-KEPT_ENTRIES);
    this.#isStale = true;
  }

  override box(width: number, height: number): Box {
    if (this.#isStale && height > 0 && (this.list.index === 0 || !this.isFocused)) this.refilter();
    return super.box(width, height);
  }

  subjectOf(entry: FeedEntry): Subject {
    const { seq, at, kind, why, who, task, session, subject, text } = entry;
    const facts = Object.entries({ When: clock(at), Who: who, Task: task && `#${task}`, Session: session });
    const lines = (): string[] => [
      bold(oneLine(`${kind} ${why}${subject ? `: ${subject}` : ""}`)),
      ...facts.flatMap(([name, value]) => value ? [`${dim(name.padEnd(9))} ${oneLine(value)}`] : []),
      ...text ? ["", `  ${oneLine(text)}`] : [],
    ];
    return { kind: "text", key: `entry ${seq}`, title: `Entry ${seq}`, lines };
  }

  bindingsOf({ task, session }: FeedEntry, hub: Hub): Binding[] {
    if (task) return [{ key: "o", label: `go to #${task}`, run: () => hub.showTask(task) }];
    return session ? [{ key: "o", label: "go to the session", run: () => hub.showSession(session) }] : [];
  }

  protected note(): string {
    return this.list.index > 0 ? yellow("held; g follows again") : "";
  }

  override refilter(): void {
    this.#isStale = false;
    this.list.replace(this.#entries.filter((entry) => this.matches(() => [describeEntry(entry)])).reverse());
    this.list.moveTo(0);
  }
}
