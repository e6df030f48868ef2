import type { FeedEntry, InboxItem } from "../../../protocol/shapes.ts";
import { excerpt, oneLine, repositoryName } from "../../../protocol/text.ts";
import { concernsInbox } from "../../app/live/news.ts";
import { type Page, PAGE_ITEMS, PageWindow } from "../../app/live/page_window.ts";
import { Selection } from "../../app/live/selection.ts";
import { bold, cyan, dim, magenta, type Paint, plain, red, yellow } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import { indented } from "../../text/text.ts";
import { bind, type Binding } from "../actions/action.ts";
import { PLAN_ACTIONS } from "../actions/plans.ts";
import { choiceBindings, NOTICE_ACTIONS, QUESTION_ACTIONS } from "../actions/questions.ts";
import { TASK_ACTIONS } from "../actions/tasks.ts";
import { type Subject, taskSubject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import type { Box } from "../view/box.ts";
import { keyCap, roughAge } from "../view/cells.ts";
import { Pane } from "./pane.ts";

type Cursor = [number, number];

const KINDS: Record<InboxItem["kind"], [label: string, Paint]> = {
  question: ["? question", yellow],
  permission: ["! permit", yellow],
  review: ["◆ review", magenta],
  approval: ["+ approve", magenta],
  plan: ["+ plan", magenta],
  failed: ["✗ failed", red],
  notice: ["· notice", plain],
};

const keyOf = ({ kind, id }: InboxItem): string => `${kind} ${id}`;
const isTask = ({ kind }: InboxItem): boolean => kind === "review" || kind === "approval" || kind === "failed";

/** roost's own notices give their advice on later lines, which the detail shows. */
function lineOf(item: InboxItem): string {
  const text = excerpt(
    item.kind === "notice" && item.subject === "roost" ? item.text.split("\n", 1)[0]! : item.text,
    200,
  );
  if (!isTask(item)) return `${item.subject}: ${text}`;
  return `#${item.id} ${item.subject}${item.kind === "failed" && text ? `: ${text}` : ""}`;
}

/** What needs the user, on every board. */
export class InboxPane extends Pane<InboxItem> {
  readonly title = "Inbox";
  readonly list: Selection<InboxItem> = new Selection(keyOf);
  protected readonly emptyText = "Nothing needs you";
  protected readonly columns: Column<InboxItem>[] = [
    { text: ({ kind }) => KINDS[kind][0], paint: ({ kind }) => KINDS[kind][1] },
    { text: (item) => this.#otherRepositoryOf(item), paint: () => cyan, share: 0.2 },
    { text: lineOf, fills: true },
    { text: ({ suggestion }) => suggestion ? `→ ${suggestion}` : "", paint: () => magenta, share: 0.2 },
    { text: ({ at }) => roughAge(at), paint: () => dim, align: "right" },
  ];
  readonly #window = new PageWindow<InboxItem, Cursor>((cursor) => this.#fetchPage(cursor));
  readonly #query = this.live.query(
    () => this.#window.load(),
    (items) => this.list.replace([...new Map(items.map((item) => [keyOf(item), item])).values()]),
  );

  reload(): Promise<void> {
    return this.#query.now();
  }

  hear(entry: FeedEntry): void {
    if (concernsInbox(entry)) this.#query.soon();
  }

  /** What is most pressing is at the top, so that is where the user arrives each time. */
  override setFocus(isFocused: boolean): void {
    this.keepsSelection = false;
    super.setFocus(isFocused);
  }

  override move(step: number): void {
    super.move(step);
    if (step === -Infinity && this.#window.offset > 0) this.refilter();
    else if (this.#window.slide(this.list.index, this.list.items.length, step)) this.reload();
  }

  override box(width: number, height: number): Box {
    return { ...super.box(width, height), tint: this.live.overview.inbox > 0 ? yellow : undefined };
  }

  subjectOf(item: InboxItem): Subject {
    if (isTask(item)) return taskSubject(item.kind === "review" ? "diff" : "task", item.id);
    if (item.kind === "plan") return { kind: "plan", key: keyOf(item), title: `Plan ${item.id}`, plan: item.id };
    const verb = item.kind === "notice" ? "says" : item.kind === "permission" ? "asks permission" : "asks";
    const place = this.#otherRepositoryOf(item) && `, in ${item.board}`;
    const title = oneLine(`${item.subject} ${verb}${item.task ? `, on #${item.task}` : ""}${place}`);
    const withOutputOf = item.kind === "notice" ? undefined : item.session ?? undefined;
    const lines = (): string[] => this.#linesOf(item);
    return { kind: "text", key: keyOf(item), version: item.suggestion, title, lines, withOutputOf };
  }

  bindingsOf(item: InboxItem, hub: Hub): Binding[] {
    if (item.kind === "notice") return bind(NOTICE_ACTIONS, item, hub);
    if (item.kind === "plan") return bind(PLAN_ACTIONS, item, hub);
    if (!isTask(item)) return [...bind(QUESTION_ACTIONS, item, hub), ...choiceBindings(item, hub)];
    const phase = item.kind === "approval" ? "blocked" : item.kind as "review" | "failed";
    const isProposed = item.kind === "approval";
    return bind(TASK_ACTIONS, { id: item.id, title: item.subject, phase, isProposed, wasAttempted: !isProposed }, hub);
  }

  protected note(): string {
    return dim(
      this.position(
        this.filter ? this.#window.offset + this.list.items.length : this.live.overview.inbox,
        this.#window.offset,
      ),
    );
  }

  override refilter(): void {
    this.#window.rewind();
    this.list.moveTo(0);
    this.list.expectToLeave();
    this.reload().then(() => this.list.moveTo(0));
  }

  /** The header names the hub's own. */
  #otherRepositoryOf({ board }: InboxItem): string {
    return board === this.live.overview.board ? "" : repositoryName(board);
  }

  async #fetchPage(start: Cursor | undefined): Promise<Page<InboxItem, Cursor>> {
    const items: InboxItem[] = [];
    let cursor: Cursor | null | undefined = start;
    do {
      const page: Page<InboxItem, Cursor> = await this.live.client.call("inbox", { cursor, limit: PAGE_ITEMS });
      items.push(
        ...page.items.filter((item) =>
          this.matches(() => [item.kind, `#${item.task}`, item.subject, item.text, repositoryName(item.board)])
        ),
      );
      cursor = page.cursor;
    } while (cursor && this.filter && items.length < PAGE_ITEMS);
    return { items, cursor };
  }

  #linesOf({ text, choices, suggestion }: InboxItem): string[] {
    return [
      indented(text, "").split("\n").map(bold),
      choices.map((choice, index) => `  ${keyCap(String(index + 1))}  ${oneLine(choice)}`),
      suggestion ? [`  ${keyCap("s")}  ${magenta("The concierge suggests:")} ${oneLine(suggestion)}`] : [],
    ].filter((block) => block.length > 0).flatMap((block) => ["", ...block]).slice(1);
  }
}
