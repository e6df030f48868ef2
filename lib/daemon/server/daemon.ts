import type { Home } from "../../platform/home.ts";
import { Claims } from "../board/claims.ts";
import { noteAnswer } from "../board/content.ts";
import { Tasks } from "../board/tasks.ts";
import { Concierge } from "../concierge/concierge.ts";
import { Feed } from "../feed/feed.ts";
import { Deliveries } from "../fleet/deliveries.ts";
import { Notices } from "../fleet/notices.ts";
import { Questions } from "../fleet/questions.ts";
import { Runs } from "../fleet/runs.ts";
import { Sessions } from "../fleet/sessions.ts";
import { Supervisor } from "../fleet/supervisor.ts";
import { MergeQueue } from "../gate/merge_queue.ts";
import { Verdicts } from "../gate/verdicts.ts";
import { Workspaces } from "../gate/workspaces.ts";
import { Attempts } from "../pools/attempts.ts";
import { Pools } from "../pools/pools.ts";
import { Schedules } from "../schedules/schedules.ts";
import { RequestKeys } from "../store/request_keys.ts";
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
import { housekeeping } from "./housekeeping.ts";
import { Inbox } from "./inbox.ts";
import { notifier } from "./notifier.ts";
import { Pushes } from "./pushes.ts";
import type { Subjects } from "./subjects.ts";
import { Switchboard } from "./switchboard.ts";
import { Waiters } from "./waiters.ts";

/**
 * The service, with every subject built and wired here and nowhere else. A subject that must tell a later one of
 * something is given a function for it. The socket, the lock and the process are `serve`'s.
 */
export class Daemon {
  readonly subjects: Subjects;
  readonly waiters = new Waiters();
  readonly switchboard: Switchboard;
  readonly pushes: Pushes;
  readonly inbox: Inbox;
  /** Catches up with what happened while no daemon ran, and starts the timers. */
  readonly start: () => void;

  /** @param onShutdown Begins a shutdown, and returns how many sessions it concerns. */
  constructor(store: Store, home: Home, readonly onShutdown: (keepSessions: boolean) => number) {
    const keys = new RequestKeys(store);
    const notify = notifier(store, home);
    const feed: Feed = new Feed(store, (entry) => {
      this.pushes.feedGrew();
      concierge.hear(entry);
      notify(entry);
    });
    const tasks = new Tasks(store, feed);
    const claims: Claims = new Claims(tasks, {
      submit: (...submission) => workspaces.submit(...submission),
      requireMovable: (row) => workspaces.requireMovable(row),
      moved: (row) => workspaces.moved(row),
    });

    const sessions: Sessions = new Sessions(store, feed, {
      runEnded(row, cause) {
        questions.withdraw(row);
        attempts.runEnded(row);
        claims.forgetSession(row.id, cause);
        concierge.runEnded(row, cause);
      },
      ended(row) {
        deliveries.sessionEnded(row);
        if (row.pool !== null) pools.workerEnded(row);
        schedules.sessionEnded(row);
        concierge.sessionEnded(row);
        chores.sessionEnded();
      },
      idle: (row) => deliveries.tellWatchers(row),
      renamed: ({ id, name }) => claims.renameHolder(id, name),
      spent(row, costUsd) {
        if (row.pool !== null) {
          pools.spend(row, costUsd);
          attempts.spend(row, costUsd);
        }
        concierge.sessionSpent(row, costUsd);
      },
      removed(row) {
        deliveries.sessionRemoved(row);
        questions.sessionRemoved(row);
        schedules.sessionRemoved(row);
      },
    });
    const runs: Runs = new Runs(sessions, home, (session) => supervisor.check(session));
    const supervisor = new Supervisor(sessions, runs, home);
    const deliveries = new Deliveries(sessions, (session) => this.pushes.attendReceiver(session));
    const questions = new Questions(sessions, deliveries, (question, actor) => noteAnswer(tasks, question, actor));
    const notices = new Notices(store, feed);

    const pools = new Pools(tasks, runs, notices);
    const workspaces: Workspaces = new Workspaces(tasks, claims, runs, home, (board) => queue.wake(board));
    const verdicts = new Verdicts(workspaces, claims, pools, notices);
    const queue = new MergeQueue(workspaces, verdicts, home);
    const attempts = new Attempts(pools, tasks, claims, questions, workspaces);
    const core = { store, feed, tasks, claims, sessions, runs, deliveries, questions, notices };
    const schedules = new Schedules(core);
    const concierge = new Concierge(core);
    const chores = housekeeping(store, home, keys, runs);
    const subjects = { ...core, home, keys, supervisor, pools, attempts, workspaces, verdicts, schedules, concierge };
    this.subjects = subjects;

    const { waiters } = this;
    const switchboard: Switchboard = this.switchboard = new Switchboard(store, waiters, {
      handle: (connection, line) => dispatcher.handle(connection, line),
      pump: (connection) => this.pushes.pump(connection),
    });
    this.pushes = new Pushes(store, feed, deliveries, (connection) => switchboard.attend(connection));
    this.inbox = new Inbox(subjects);
    const binder = new Binder(subjects, this.pushes);
    const handlers: Handlers = {
      ...daemonHandlers(this),
      ...identityHandlers(subjects, binder),
      ...taskHandlers(subjects),
      ...sessionHandlers(subjects),
      ...talkHandlers(subjects, this.inbox),
      ...poolHandlers(subjects),
      ...planHandlers(subjects),
      ...scheduleHandlers(subjects),
      ...workspaceHandlers(subjects),
      ...conciergeHandlers(subjects),
    };
    const countBound = switchboard.countBound.bind(switchboard);
    const dispatcher = new Dispatcher({ subjects, handlers, binder, waiters, countBound });
    store.onBegin = () => switchboard.scheduleTurn();
    store.beforeCommit = () => dispatcher.wakeWaiters();

    this.start = () => {
      chores.start();
      claims.leases.ring();
      runs.restarts.ring();
      pools.alarm.ring();
      supervisor.adopt();
      // The supervisor must first have seen which runs ended while no daemon ran, or those would count as working.
      store.onOutcome(() => schedules.alarm.setFor(store.now()));
      queue.start();
      store.background("resume the concierge", () => concierge.waker.catchUp());
    };
  }
}
