import type { Home } from "../platform/home.ts";
import type { Store } from "../store/store.ts";
import { Binder } from "./binder.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Handlers } from "./handler.ts";
import { conciergeHandlers } from "./handlers/concierge.ts";
import { daemonHandlers } from "./handlers/daemon.ts";
import { identityHandlers } from "./handlers/identity.ts";
import { planHandlers } from "./handlers/plans.ts";
import { poolHandlers } from "./handlers/pools.ts";
import { scheduleHandlers } from "./handlers/schedules.ts";
import { sessionHandlers } from "./handlers/sessions.ts";
import { talkHandlers } from "./handlers/talk.ts";
import { taskHandlers } from "./handlers/tasks.ts";
import { workspaceHandlers } from "./handlers/workspaces.ts";
import { startHousekeeping } from "./housekeeping.ts";
import { Inbox } from "./inbox.ts";
import { startNotifier } from "./notifier.ts";
import { Pushes } from "./pushes.ts";
import { Subjects } from "./subjects.ts";
import { Switchboard } from "./switchboard.ts";
import { Waiters } from "./waiters.ts";

/** The service, wired together. It knows nothing of the socket, the lock or the process: `serve` adds those. */
export class Daemon {
  readonly subjects: Subjects;
  readonly waiters = new Waiters();
  readonly switchboard: Switchboard;
  readonly pushes: Pushes;
  readonly inbox: Inbox;
  /** Called by {@link start}, for subjects that have timers or must catch up after a crash. */
  readonly onStart: (() => void)[] = [];

  /** @param onShutdown Begins a shutdown, and returns how many sessions it concerns. */
  constructor(store: Store, home: Home, readonly onShutdown: (keepSessions: boolean) => number) {
    const { waiters } = this;
    const subjects = this.subjects = new Subjects(store, home);
    const switchboard = this.switchboard = new Switchboard(store, waiters);
    this.pushes = new Pushes(store, subjects.feed, subjects.deliveries, (connection) => switchboard.attend(connection));
    this.inbox = new Inbox(subjects);
    const binder = new Binder(subjects, this.pushes);
    const handlers: Handlers = {
      ...daemonHandlers(this),
      ...identityHandlers(subjects, binder),
      ...taskHandlers(subjects),
      ...sessionHandlers(subjects),
      ...talkHandlers(subjects, this.inbox),
      ...poolHandlers(subjects),
      ...planHandlers(this),
      ...scheduleHandlers(this),
      ...workspaceHandlers(this),
      ...conciergeHandlers(this),
    };
    const countBound = switchboard.countBound.bind(switchboard);
    const dispatcher = new Dispatcher({ subjects, handlers, binder, waiters, countBound });
    switchboard.service = {
      handle: (connection, line) => dispatcher.handle(connection, line),
      pump: (connection) => this.pushes.pump(connection),
    };
  }

  start(): void {
    startNotifier(this.subjects);
    startHousekeeping(this.subjects);
    this.subjects.start();
    for (const start of this.onStart) start();
  }
}
