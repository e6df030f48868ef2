import type { Home } from "../../platform/home.ts";
import type { Moves } from "../board/moves.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Concierge } from "../concierge/concierge.ts";
import type { Feed } from "../feed/feed.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Questions } from "../fleet/questions.ts";
import type { Runs } from "../fleet/runs.ts";
import type { Sessions } from "../fleet/sessions.ts";
import type { Supervisor } from "../fleet/supervisor.ts";
import type { Clerks } from "../gate/clerks.ts";
import type { Entrance } from "../gate/entrance.ts";
import type { Verdicts } from "../gate/verdicts.ts";
import type { WorkRecords } from "../gate/work_records.ts";
import type { Attempts } from "../pools/attempts.ts";
import type { Pools } from "../pools/pools.ts";
import type { Schedules } from "../schedules/schedules.ts";
import type { Environments } from "../store/environments.ts";
import type { RequestKeys } from "../store/request_keys.ts";
import type { Store } from "../store/store.ts";

/** The parts of the daemon that hold rules and state. `Daemon` builds them and wires them together. */
export interface Subjects {
  store: Store;
  home: Home;
  keys: RequestKeys;
  feed: Feed;
  tasks: Tasks;
  moves: Moves;
  sessions: Sessions;
  runs: Runs;
  supervisor: Supervisor;
  deliveries: Deliveries;
  questions: Questions;
  notices: Notices;
  environments: Environments;
  pools: Pools;
  attempts: Attempts;
  records: WorkRecords;
  entrance: Entrance;
  clerks: Clerks;
  verdicts: Verdicts;
  schedules: Schedules;
  concierge: Concierge;
}
