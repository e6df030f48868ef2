import type { VNode } from "preact";
import { inboxItems } from "../../../../client/pages.ts";
import { messageOf } from "../../../../protocol/errors.ts";
import type { InboxItem } from "../../../../protocol/shapes.ts";
import { Live } from "../../../app/live/live.ts";
import { concernsInbox, type News } from "../../../app/live/news.ts";
import { Refresher } from "../../../app/live/refresher.ts";
import { Link } from "./link.ts";
import { currentRoute, takeSecret } from "./route.ts";

const TOAST_MS = 5000;
const TOASTS_MAX = 3;
const INBOX_STEP = 50;

export interface Toast {
  text: string;
  isBad: boolean;
}

/** All that every screen shares. What only one screen shows is in that screen's own queries. */
class PageModel {
  readonly link: Link = new Link({
    onWelcome: (board) => {
      this.ownBoard = board;
      this.#follow();
      if (!this.inbox) this.#inboxQuery.now();
    },
    onNews: (entries) => this.#hear(entries),
    onState: () => this.redraw(),
  });
  /** Each is told of every batch of news, or of null when anything may have changed. */
  readonly hearers = new Set<(entries: News[] | null) => void>();
  readonly watchers = new Set<() => void>();
  /** The board of the folder that `roost web` runs in. */
  ownBoard: string | undefined;
  /** Of the chosen repository. It is there, with its summary, before any screen is drawn. */
  live!: Live<Link>;
  inbox: { items: InboxItem[]; total: number } | undefined;
  dialog: VNode | undefined;
  toasts: Toast[] = [];
  #wanted: Live<Link> | undefined;
  #inboxLimit = INBOX_STEP;
  readonly #inboxQuery = new Refresher(
    () => inboxItems(this.link, this.#inboxLimit),
    (inbox) => {
      this.inbox = inbox;
      this.redraw();
    },
    (error) => this.complain(error),
  );

  get board(): string {
    return this.live.overview.board;
  }

  start(): void {
    this.link.open(takeSecret());
    addEventListener("hashchange", () => {
      this.link.open(takeSecret());
      this.#follow();
      this.show(undefined);
    });
    // A phone comes back from sleep, or another tab has been given a new token.
    for (const name of ["online", "visibilitychange", "storage"]) addEventListener(name, () => this.link.open());
  }

  redraw(): void {
    for (const watcher of this.watchers) watcher();
  }

  showMoreOfInbox(): Promise<void> {
    this.#inboxLimit += INBOX_STEP;
    return this.#inboxQuery.now();
  }

  show(dialog: VNode | undefined): void {
    this.dialog = dialog;
    this.redraw();
  }

  /** Bad news stays until it is dismissed. */
  say(text: string, isBad: boolean = false): void {
    const toast = { text, isBad };
    this.toasts = [...this.toasts.filter((other) => other.isBad && other.text !== text), toast].slice(-TOASTS_MAX);
    if (!isBad) setTimeout(() => this.dismiss(toast), TOAST_MS);
    this.redraw();
  }

  complain(error: unknown): void {
    this.say(messageOf(error), true);
  }

  dismiss(toast: Toast): void {
    this.toasts = this.toasts.filter((other) => other !== toast);
    this.redraw();
  }

  /** Turns to the repository that the address names. The last one stays on screen until that has loaded. */
  #follow(): void {
    const folder = currentRoute().params.get("repo") ?? this.ownBoard;
    if (folder === undefined || folder === this.#wanted?.folder) return;
    const onLoaded = (): void => {
      if (this.#wanted === live) this.live = live;
      this.redraw();
    };
    const live: Live<Link> = this.#wanted = new Live(this.link, folder, onLoaded, (error) => {
      this.complain(error);
      if (!live.overview && folder !== this.ownBoard) location.replace("#/");
    });
    live.summary.now();
  }

  #hear(entries: News[] | null): void {
    this.#wanted?.summary.soon();
    if (entries?.some(concernsInbox) ?? true) this.#inboxQuery.soon();
    for (const hearer of this.hearers) hearer(entries);
  }
}

export const model: PageModel = new PageModel();
export const { link } = model;
