import type { Moves } from "../board/moves.ts";
import type { Tasks } from "../board/tasks.ts";
import type { Feed } from "../feed/feed.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Questions } from "../fleet/questions.ts";
import type { Runs } from "../fleet/runs.ts";
import type { Sessions } from "../fleet/sessions.ts";
import type { Environments } from "../store/environments.ts";
import type { Store } from "../store/store.ts";

/** The subjects that the concierge watches and acts on. */
export interface Parts {
  store: Store;
  feed: Feed;
  tasks: Tasks;
  moves: Moves;
  sessions: Sessions;
  runs: Runs;
  deliveries: Deliveries;
  questions: Questions;
  notices: Notices;
  environments: Environments;
}
