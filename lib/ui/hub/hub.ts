import type { TUI } from "@earendil-works/pi-tui/dist/tui.js";
import type { Client } from "../../client/client.ts";
import { followFeed } from "../../client/feed.ts";
import { later, within } from "../../platform/delay.ts";
import { exists } from "../../platform/home.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import type { ArgsOf, OpName, ResultOf } from "../../protocol/ops/mod.ts";
import { type FeedEntry, hasEnded } from "../../protocol/shapes.ts";
import { excerpt } from "../../protocol/text.ts";
import { Live } from "../app/live/live.ts";
import { Detail, type Subject } from "./detail.ts";
import { Confirmation } from "./dialogs/confirmation.ts";
import type { Dialog } from "./dialogs/dialog.ts";
import { FilterPrompt } from "./dialogs/filter_prompt.ts";
import { Form, type FormSpec } from "./dialogs/form.ts";
import { BoardPane } from "./panes/board_pane.ts";
import { FeedPane } from "./panes/feed_pane.ts";
import { InboxPane } from "./panes/inbox_pane.ts";
import type { Pane } from "./panes/pane.ts";
import { SessionsPane } from "./panes/sessions_pane.ts";

const MESSAGE_MS = 4000;
const MESSAGE_MAX_CHARS = 600;
/** How long keys wait for a form that is still loading. */
const DEFER_MAX_MS = 2000;

export interface Message {
  text: string;
  tone: "good" | "bad" | "plain";
}

/** Gives the terminal to a program, after showing `news`, and resolves to its exit status once the hub is back. */
export type TerminalLoan = (command: string[], cwd: string, news: string[]) => Promise<number>;

/** All that the screen shows, and what actions may do to it. */
export class Hub {
  readonly live: Live<Client>;
  readonly inbox: InboxPane;
  readonly sessions: SessionsPane;
  readonly board: BoardPane;
  readonly feed: FeedPane;
  readonly panes: Pane[];
  readonly detail: Detail;
  /** The list that has the keys. */
  pane: Pane;
  dialog: Dialog | undefined;
  message: Message | undefined;
  absence: "away" | "shut down" | undefined;
  conciergeReply: Subject | undefined;
  /** Changes that the daemon has not acknowledged yet. */
  unanswered = 0;
  /** While this is set, keys are kept for the form that is about to open. */
  deferring: Promise<unknown> | undefined;
  /** The detail has the whole screen, for the selected item or for `zoomed`. */
  #zoom: { subject: Subject | undefined; key: string | undefined } | undefined;
  #cancelMessageTimer: (() => void) | undefined;
  #loadError: unknown;

  constructor(
    client: Client,
    folder: string,
    private readonly tui: TUI,
    redraw: () => void,
    readonly lendTerminal: TerminalLoan,
  ) {
    this.live = new Live(client, folder, redraw, (error) => this.say(messageOf(this.#loadError = error), "bad"));
    this.detail = new Detail(this.live);
    this.panes = [
      this.pane = this.inbox = new InboxPane(this.live),
      this.sessions = new SessionsPane(this.live),
      this.board = new BoardPane(this.live),
      this.feed = new FeedPane(this.live),
    ];
  }

  /** Loads the first screen, and keeps it fresh from then on. */
  async load(): Promise<void> {
    const { client } = this.live;
    // The cursor is read first, so that whatever the lists miss is in the feed behind it.
    const [after] = await Promise.all([this.feed.loadRecent(), this.#reload()]);
    if (this.#loadError) throw this.#loadError;
    followFeed(client, { after, onEntry: (entry) => this.#hear(entry), onGap: () => this.#reload() });
    client.on("disconnect", () => {
      this.absence = exists(client.options.home.shutdownMarker) ? "shut down" : "away";
      this.live.redraw();
    });
    client.on("connect", () => {
      this.absence = undefined;
      this.say("The daemon is back");
      this.detail.refresh();
      this.#reload();
    });
    const isBusy = this.live.sessions.some((session) => !hasEnded(session));
    this.focus(this.inbox.list.selected ? this.inbox : isBusy ? this.sessions : this.board);
  }

  /** What the selected item shows in the detail. */
  get selectedSubject(): Subject | undefined {
    const { selected } = this.pane.list;
    return selected === undefined ? undefined : this.pane.subjectOf(selected);
  }

  /** A zoom ends when its item goes, so that the keys never act on another item than the one that is shown. */
  get isZoomed(): boolean {
    if (this.#zoom?.key !== undefined && this.#zoom.key !== this.selectedSubject?.key) this.closeZoom();
    return this.#zoom !== undefined;
  }

  get zoomed(): Subject | undefined {
    return this.isZoomed ? this.#zoom!.subject ?? this.selectedSubject : undefined;
  }

  /** Whether the screen shows a text that has nothing to do with the selected item. */
  get isReading(): boolean {
    return this.#zoom?.subject?.kind === "text";
  }

  zoom(subject?: Subject): void {
    const isOwnText = subject?.kind === "text" || this.pane === this.feed;
    this.#zoom = {
      subject: subject ?? (isOwnText ? this.selectedSubject : undefined),
      key: isOwnText ? undefined : this.selectedSubject?.key,
    };
  }

  closeZoom(): void {
    this.#zoom = undefined;
  }

  focus(pane: Pane): void {
    this.closeZoom();
    this.pane = pane;
    for (const other of this.panes) other.setFocus(other === pane);
  }

  showTask(id: number): Promise<void> {
    this.focus(this.board);
    return this.board.reveal(id);
  }

  async showSession(id: string): Promise<void> {
    this.focus(this.sessions);
    if (!this.sessions.reveal(id)) await this.sessions.reload();
    if (!this.sessions.reveal(id)) throw new RoostError("not_found", `The session ${id} was removed`);
  }

  /** Bad news stays until the next key. */
  say(text: string, tone: Message["tone"] = "good"): void {
    this.#cancelMessageTimer?.();
    this.message = { text: excerpt(text, MESSAGE_MAX_CHARS), tone };
    if (tone !== "bad") {
      this.#cancelMessageTimer = later(MESSAGE_MS, () => {
        this.message = undefined;
        this.live.redraw();
      });
    }
    this.live.redraw();
  }

  /** Runs an action, and shows the text that it returns or the error that it throws. */
  async perform(action: () => unknown): Promise<void> {
    try {
      const outcome = await action();
      if (typeof outcome === "string") this.say(outcome);
    } catch (error) {
      this.say(messageOf(error), "bad");
    }
    this.live.redraw();
  }

  /** Asks the daemon for a change. While it is away the call waits, and then takes effect once. */
  async change<Name extends OpName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    this.pane.list.expectToLeave();
    this.unanswered++;
    try {
      return await this.live.client.call(name, args);
    } finally {
      this.unanswered--;
    }
  }

  /** Keeps what is typed ahead for the form that `opening` opens, so that no letter of it is taken for a key. */
  deferKeys(opening: Promise<void>): Promise<void> {
    this.deferring = within(DEFER_MAX_MS, opening).catch(() => {}).finally(() => this.deferring = undefined);
    return opening;
  }

  confirm(question: string, verb: string, action: () => unknown): void {
    this.dialog = new Confirmation(question, verb, (isAgreed) => {
      this.dialog = undefined;
      if (isAgreed) this.perform(action);
    });
  }

  openForm<Name extends string>(spec: FormSpec<Name>): void {
    this.dialog ??= new Form(spec, {
      tui: this.tui,
      close: () => this.dialog = undefined,
      report: (text, tone) => this.say(text, tone),
    });
  }

  openFilter(): void {
    this.dialog = new FilterPrompt(this.pane, () => this.dialog = undefined);
  }

  async #reload(): Promise<void> {
    await Promise.all([this.live.summary.now(), ...this.panes.map((pane) => pane.reload())]);
    this.sessions.refilter();
  }

  /** No frame is asked for here: the summary's answer brings one, however many entries came. */
  #hear(entry: FeedEntry): void {
    this.live.summary.soon();
    this.detail.hear(entry);
    for (const pane of this.panes) pane.hear(entry);
  }
}
