import { Claims } from "../board/claims.ts";
import { addNote, hasRoomForNote } from "../board/content.ts";
import { Tasks } from "../board/tasks.ts";
import { Feed } from "../feed/feed.ts";
import { Deliveries } from "../fleet/deliveries.ts";
import { Lifecycle } from "../fleet/lifecycle.ts";
import { Notices } from "../fleet/notices.ts";
import { Questions } from "../fleet/questions.ts";
import { Sessions } from "../fleet/sessions.ts";
import { Supervisor } from "../fleet/supervisor.ts";
import type { Home } from "../platform/home.ts";
import { Attempts } from "../pools/attempts.ts";
import { Pools } from "../pools/pools.ts";
import { RequestKeys } from "../store/request_keys.ts";
import type { Store } from "../store/store.ts";

/** The core subjects, wired to one store and to each other. */
export class Subjects {
  readonly keys: RequestKeys;
  readonly feed: Feed;
  readonly tasks: Tasks;
  readonly claims: Claims;
  readonly sessions: Sessions;
  readonly lifecycle: Lifecycle;
  readonly supervisor: Supervisor;
  readonly deliveries: Deliveries;
  readonly questions: Questions;
  readonly notices: Notices;
  readonly pools: Pools;
  readonly attempts: Attempts;

  constructor(readonly store: Store, readonly home: Home) {
    this.keys = new RequestKeys(store);
    this.feed = new Feed(store);
    this.tasks = new Tasks(store, this.feed);
    this.claims = new Claims(this.tasks);
    this.sessions = new Sessions(store, this.feed);
    this.lifecycle = new Lifecycle(this.sessions, home);
    this.supervisor = new Supervisor(this.sessions, this.lifecycle, home);
    this.deliveries = new Deliveries(this.sessions);
    this.questions = new Questions(this.sessions, this.deliveries);
    this.notices = new Notices(store, this.feed);
    this.pools = new Pools(this.tasks, this.sessions, this.lifecycle, this.notices);
    this.attempts = new Attempts(this.pools, this.tasks, this.claims, this.questions, this.sessions);

    this.sessions.hooks.runEnded.push(({ id }, cause) => this.claims.forgetSession(id, cause));
    this.sessions.hooks.renamed.push(({ id, name }) => this.claims.renameHolder(id, name));
    // A later attempt at the task should not have to ask again.
    this.questions.onAnswer.push(({ kind, task, text, answer }, actor) => {
      const row = kind === "question" && task !== null ? this.tasks.load(task) : undefined;
      if (row && hasRoomForNote(store, row)) {
        addNote(this.tasks, actor.name, row, `Question: ${text}\nAnswer: ${answer}`);
      }
    });
  }

  /** Catches up with what happened while no daemon ran, and starts the timers. */
  start(): void {
    this.claims.leases.ring();
    this.lifecycle.restarts.ring();
    this.pools.alarm.ring();
    this.supervisor.adopt();
  }
}
