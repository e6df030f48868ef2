import type { Home } from "../../platform/home.ts";
import type { ByteStream } from "../../platform/listen.ts";
import { isConfinedApart } from "../../platform/sandbox_tool.ts";
import { Boards } from "../board/boards.ts";
import { noteAnswer } from "../board/content.ts";
import { Moves } from "../board/moves.ts";
import { GATE, isAtGate } from "../board/status.ts";
import { Tasks } from "../board/tasks.ts";
import { Concierge } from "../concierge/concierge.ts";
import { Ledger } from "../costs/ledger.ts";
import { Feed } from "../feed/feed.ts";
import { Deliveries } from "../fleet/deliveries.ts";
import { Envoys } from "../fleet/envoys.ts";
import { Notices } from "../fleet/notices.ts";
import { Questions } from "../fleet/questions.ts";
import { Runs } from "../fleet/runs.ts";
import { actorOf } from "../fleet/session_row.ts";
import { Sessions } from "../fleet/sessions.ts";
import { Supervisor } from "../fleet/supervisor.ts";
import { Clerks } from "../gate/clerks.ts";
import { Entrance } from "../gate/entrance.ts";
import { Projects } from "../gate/projects.ts";
import { Pulls } from "../gate/pulls.ts";
import { Takeovers } from "../gate/takeovers.ts";
import { Verdicts } from "../gate/verdicts.ts";
import { WorkRecords } from "../gate/work_records.ts";
import { Plans } from "../planning/plans.ts";
import { Attempts } from "../pools/attempts.ts";
import { Conversations } from "../pools/conversations.ts";
import { Origins } from "../pools/origins.ts";
import { Pools } from "../pools/pools.ts";
import { Streaks } from "../pools/streaks.ts";
import { TaskMail } from "../pools/task_mail.ts";
import { WorkerFaults } from "../pools/worker_faults.ts";
import { Schedules } from "../schedules/schedules.ts";
import { Environments } from "../store/environments.ts";
import { RequestKeys } from "../store/request_keys.ts";
import type { Store } from "../store/store.ts";
import { Binder } from "./binder.ts";
import { ClockWatch } from "./clock_watch.ts";
import type { Connection } from "./connection.ts";
import { deputyOps } from "./deputy.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Handlers } from "./handler.ts";
import { conciergeHandlers } from "./handlers/concierge.ts";
import { costHandlers } from "./handlers/costs.ts";
import { daemonHandlers } from "./handlers/daemon.ts";
import { gateHandlers } from "./handlers/gate.ts";
import { hostHandlers } from "./handlers/hosts.ts";
import { identityHandlers } from "./handlers/identity.ts";
import { planningHandlers } from "./handlers/planning.ts";
import { importPartsOf, planHandlers } from "./handlers/plans.ts";
import { poolHandlers } from "./handlers/pools.ts";
import { projectHandlers } from "./handlers/project.ts";
import { scheduleHandlers } from "./handlers/schedules.ts";
import { screenHandlers } from "./handlers/screens.ts";
import { sessionHandlers } from "./handlers/sessions.ts";
import { takeoverHandlers } from "./handlers/takeover.ts";
import { talkHandlers } from "./handlers/talk.ts";
import { taskVerbHandlers } from "./handlers/task_verbs.ts";
import { taskHandlers } from "./handlers/tasks.ts";
import { housekeeping } from "./housekeeping.ts";
import { Inbox } from "./inbox.ts";
import { lineageOf } from "./lineage.ts";
import { notifier } from "./notifier.ts";
import { Pushes } from "./pushes.ts";
import { scrubFormat1 } from "./scrub_format_1.ts";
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
    const environments = new Environments(store, home.secrets);
    scrubFormat1(store, environments);
    const keys = new RequestKeys(store);
    const notify = notifier(store, home);
    const feed: Feed = new Feed(store, (entry) => {
      this.pushes.feedGrew();
      concierge.hear(entry);
      notify(entry);
    });
    const boards = new Boards(store, (board, from, to) => {
      sessions.repositoryMoved(from, to);
      origins.repositoryMoved(board, from, to);
      pools.repositoryMoved(board, from, to);
      clerks.wake(board);
    });
    const tasks = new Tasks(store, feed, boards);
    const ledger = new Ledger(store, boards, home);
    const moves: Moves = new Moves(tasks, {
      isAttemptRunning: (task) => attempts.isRunning(task),
      moved(row, before, move, by) {
        if (move.effects?.includes("stopWorker")) attempts.revoke(row.id);
        conversations.moved(row, before, move, mail.moved(row, before, move.status));
        verdicts.moved(row, before, move, by);
        const isLanding = before.stage === "landing" || (by === GATE && !isAtGate(before));
        if (isLanding && move.status.stage === "done") ledger.merged(row.id);
        if (before.stage === "proposed" && move.status.stage !== "proposed") plans.taskDecided(row.id);
        if (move.status.stage === "done" && before.stage !== "done") mail.tellOfUnread(row);
      },
    });

    const sessions: Sessions = new Sessions(store, feed, {
      runEnded(row, cause) {
        sessions.report(row, { usage: ledger.readLast(row) });
        questions.withdraw(row);
        attempts.runEnded(row);
        moves.forgetSession(row.id, cause);
        concierge.runEnded(row, cause);
      },
      ended(row) {
        if (row.kind === "clerk") return clerks.sessionEnded(row);
        if (row.kind === "envoy") return envoys.sessionEnded(row);
        deliveries.sessionEnded(row);
        if (row.pool !== null) pools.workerEnded(row);
        const isTold = schedules.sessionEnded(row) || (row.pool !== null && pools.find(row.pool)?.state === "halted");
        if (!isTold) notices.tellOfDeath(row);
        concierge.sessionEnded(row);
        plans.sessionRested(row);
        chores.sessionEnded();
      },
      hostChanged: (host) => envoys.wake(host),
      idle(row) {
        plans.sessionRested(row);
        deliveries.tellWatchers(row);
      },
      renamed: (row) => moves.renameHolder(actorOf(row)),
      spent(row, costUsd) {
        if (row.pool !== null) {
          pools.spend(pools.load(row.pool!), costUsd);
          attempts.spend(row, costUsd);
        }
        plans.sessionSpent(row, costUsd);
        concierge.sessionSpent(row, costUsd);
      },
      removed(row) {
        deliveries.sessionRemoved(row);
        questions.sessionRemoved(row);
        schedules.sessionRemoved(row);
        notices.dismissDeathOf(row);
        if (row.pool !== null) origins.forgetIdleEnvironments();
      },
    });
    const runs: Runs = new Runs(sessions, home, environments, (session) => supervisor.check(session));
    const supervisor = new Supervisor(sessions, runs, home);
    const envoys: Envoys = new Envoys(store, runs, environments);
    const deliveries = new Deliveries(sessions, (session) => this.pushes.attendReceiver(session));
    const questions = new Questions(sessions, deliveries, (question, actor) => noteAnswer(tasks, question, actor));
    const notices = new Notices(store, feed);

    const origins = new Origins(store, environments);
    const records: WorkRecords = new WorkRecords(tasks, origins, (board) => clerks.wake(board));
    const pools: Pools = new Pools(tasks, runs, notices, origins, (board) => records.announce(board));
    const streaks = new Streaks(pools, tasks, moves);
    const projects = new Projects(store);
    const entrance = new Entrance(records, pools, home, projects);
    const pulls = new Pulls({ records, moves, pools, notices });
    const mail = new TaskMail(tasks, sessions, deliveries, notices);
    const verdicts = new Verdicts({ records, moves, pools, streaks, notices, pulls, mail });
    const clerks = new Clerks({ records, sessions, runs, pools, notices });
    const conversations = new Conversations(store, ledger);
    const talk = { questions, deliveries, mail, conversations };
    const attempts = new Attempts({ ledger, pools, tasks, moves, streaks, gate: entrance, ...talk });

    const core = { store, feed, tasks, moves, sessions, runs, deliveries, questions, notices, environments };
    const plans: Plans = new Plans({ ...core, ...importPartsOf({ tasks, moves, attempts, records, mail }) });
    const schedules = new Schedules(core);
    const concierge = new Concierge(core);
    const clock = new ClockWatch(store, notices, () => {
      moves.limitLeases();
      for (const alarm of [moves.leases, runs.restarts, pools.alarm, schedules.alarm]) alarm.setFor(store.now());
      concierge.waker.catchUp();
    });
    const chores = housekeeping({ store, home, keys, runs, pools, origins, clock });
    const subjects = {
      ...core,
      home,
      keys,
      supervisor,
      envoys,
      pools,
      attempts,
      workerFaults: new WorkerFaults(store),
      mail,
      conversations,
      takeovers: new Takeovers(records, entrance, projects, conversations),
      records,
      entrance,
      projects,
      ledger,
      verdicts,
      pulls,
      clerks,
      plans,
      schedules,
      concierge,
    };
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
      ...taskVerbHandlers(subjects),
      ...sessionHandlers(subjects),
      ...talkHandlers(subjects, this.inbox),
      ...poolHandlers(subjects),
      ...planHandlers(subjects),
      ...planningHandlers(subjects),
      ...scheduleHandlers(subjects),
      ...gateHandlers(subjects),
      ...hostHandlers(subjects),
      ...projectHandlers(subjects),
      ...costHandlers(subjects),
      ...screenHandlers(subjects),
      ...takeoverHandlers(subjects),
      ...conciergeHandlers(subjects),
    };
    const countBound = switchboard.countBound.bind(switchboard);
    const dispatcher = new Dispatcher({ subjects, handlers, binder, waiters, countBound });
    store.onBegin = () => {
      switchboard.scheduleTurn();
      clock.look();
    };
    store.beforeCommit = () => dispatcher.wakeWaiters();

    this.start = () => {
      environments.sweep();
      clock.start();
      store.background("look for missing environments", () => {
        origins.forgetIdleEnvironments();
        schedules.pauseThoseWithoutEnvironment();
        concierge.turnOffIfWithoutEnvironment();
      });
      chores.start();
      moves.leases.ring();
      runs.restarts.ring();
      pools.alarm.ring();
      supervisor.adopt();
      // The supervisor must first have seen which runs ended while no daemon ran, or those would count as working.
      store.onOutcome(() => schedules.alarm.setFor(store.now()));
      clerks.resume();
      store.background("start the envoys", () => envoys.resume());
      store.background("resume the concierge", () => concierge.waker.catchUp());
    };
  }

  /** Takes a connection. The way in, and the caller's place among the processes, decide who it can be. */
  accept(stream: ByteStream, socket: "user" | "sessions"): Connection | undefined {
    const { sessions, runs } = this.subjects;
    const lineage = lineageOf(sessions, () => stream.peerPid());
    const connection = this.switchboard.accept(stream);
    if (socket === "sessions" || lineage.kind !== "outside" || isConfinedApart(stream.peerPid())) {
      connection?.identity.narrow();
    }
    if (lineage.kind === "inside") {
      const { session, pid } = lineage;
      connection?.identity.descendFrom(session, deputyOps(runs, session, pid));
    }
    return connection;
  }
}
