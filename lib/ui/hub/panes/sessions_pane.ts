import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import { type FeedEntry, hasEnded, type Session } from "../../../protocol/shapes.ts";
import { repositoryName } from "../../../protocol/text.ts";
import { concernsFleet } from "../../app/live/news.ts";
import { Selection } from "../../app/live/selection.ts";
import { cyan, dim } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import type { Binding } from "../actions/action.ts";
import type { Subject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import { roughAge } from "../view/cells.ts";
import { type FleetRow, foldRow, poolRow, sessionRow } from "./fleet_rows.ts";
import { Pane } from "./pane.ts";

/** Pinned sessions, live ones, ended ones, then ended workers. A session is reordered only within its group. */
export function groupOf(session: Session): number {
  return session.pinned ? 0 : !hasEnded(session) ? 1 : session.pool === null ? 2 : 3;
}

function cell(name: "state" | "name" | "doing"): Column<FleetRow> {
  return { text: (row) => row[name][0], paint: (row) => row[name][1] };
}

/** The pools and the sessions. Ended workers are folded into one row, since a day's pools leave dozens. */
export class SessionsPane extends Pane<FleetRow> {
  readonly title = "Sessions";
  readonly list: Selection<FleetRow> = new Selection(({ key }) => key);
  protected readonly emptyText = "No sessions. w starts workers, n starts one session";
  protected readonly columns: Column<FleetRow>[] = [
    cell("state"),
    { ...cell("name"), share: 0.22 },
    { text: ({ task }) => task ? `#${task}` : "", paint: () => cyan, align: "right" },
    { ...cell("doing"), fills: true },
    { text: ({ cost = "" }) => cost, align: "right" },
    { text: ({ since }) => since ? roughAge(since) : "", paint: () => dim, align: "right" },
  ];
  readonly #query = this.live.fleetQuery(() => this.refilter());
  #isUnfolded = false;

  reload(): Promise<void> {
    return this.#query.now();
  }

  hear(entry: FeedEntry): void {
    if (concernsFleet(entry)) this.#query.soon();
  }

  subjectOf(row: FleetRow): Subject {
    return row.subject();
  }

  bindingsOf(row: FleetRow, hub: Hub): Binding[] {
    return row.bindings(hub);
  }

  /** Selects the session, unfolding the ended workers if it is one. Returns whether there is such a session. */
  reveal(id: string): boolean {
    this.#isUnfolded ||= this.live.sessions.some((session) => session.id === id && groupOf(session) === 3);
    this.setFilter("");
    return this.list.select(id);
  }

  protected note(): string {
    return dim(this.position(this.list.items.length));
  }

  override refilter(): void {
    const { live } = this;
    // The first answer about the fleet can come before the one that names the hub's board.
    const isHere = ({ pool }: PoolStatus): boolean => pool.board === live.overview?.board;
    const pools = (hasEnded: boolean): FleetRow[] =>
      live.pools.filter((status) => (status.pool.endedAt !== null) === hasEnded && (!hasEnded || isHere(status)))
        .map((status) => poolRow(status, isHere(status) ? undefined : repositoryName(status.pool.board)));
    const groups = Map.groupBy(live.sessions, groupOf);
    const sessions = (group: number): FleetRow[] =>
      (groups.get(group) ?? []).map((session) => sessionRow(session, live.poolOf(session.pool)));
    const folded = this.filter ? undefined : groups.get(3);
    const toggle = (): void => {
      this.#isUnfolded = !this.#isUnfolded;
      this.refilter();
    };
    const rows = [
      ...pools(false),
      ...sessions(0),
      ...sessions(1),
      ...pools(true),
      ...sessions(2),
      ...folded ? [foldRow(folded, this.#isUnfolded, toggle)] : [],
      ...folded && !this.#isUnfolded ? [] : sessions(3),
    ];
    this.list.replace(
      rows.filter(({ state, name, doing, words }) => this.matches(() => [state[0], name[0], doing[0], ...words])),
    );
  }
}
