import { opendir, rm, stat } from "node:fs/promises";
import { readConfig } from "../../platform/config.ts";
import type { Home } from "../../platform/home.ts";
import { DAY_MS } from "../../protocol/duration.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Runs } from "../fleet/runs.ts";
import { removeOldSpares } from "../gate/remove_spares.ts";
import type { Origins } from "../pools/origins.ts";
import type { Pools } from "../pools/pools.ts";
import { Alarm } from "../store/alarm.ts";
import type { RequestKeys } from "../store/request_keys.ts";
import type { Store } from "../store/store.ts";
import type { ClockWatch } from "./clock_watch.ts";

const EVERY_MS = 60 * 60_000;
/** Soon after a start, but not in the way of the clients that wait for it. */
const SOON_MS = 1000;
/** Between two steps of a long trim of the request keys. */
const STEP_MS = 20;

export interface HousekeepingParts {
  store: Store;
  home: Home;
  keys: RequestKeys;
  runs: Runs;
  pools: Pools;
  origins: Origins;
  clock: ClockWatch;
}

export interface Housekeeping {
  start(): void;
  sessionEnded(): void;
}

/** Ages out what is kept only for a time: ended sessions, environments, attempts' logs, spare checkouts and request keys. */
export function housekeeping({ store, home, keys, runs, pools, origins, clock }: HousekeepingParts): Housekeeping {
  const logFailure = (error: unknown): void => store.log(`Could not tidy up: ${messageOf(error)}`);

  const removeOldAttemptLogs = async (): Promise<void> => {
    const oldestKept = store.now() - readConfig(home).keepAttemptLogsDays * DAY_MS;
    for await (const { name } of await opendir(home.attempts)) {
      const path = `${home.attempts}/${name}`;
      if ((await stat(path)).mtimeMs < oldestKept) await rm(path, { force: true, recursive: true });
    }
  };

  const keysAlarm = new Alarm(
    store,
    "forget old keys",
    () => store.now() + (clock.isTrusted && keys.trim() ? STEP_MS : EVERY_MS),
  );
  const sessionsAlarm = new Alarm(store, "age out sessions", () => {
    origins.forgetIdleEnvironments();
    try {
      readConfig(home);
    } catch (error) {
      // Nothing is deleted on a guess at what a broken config meant.
      logFailure(error);
      return store.now() + EVERY_MS;
    }
    runs.ageOut(clock.isTrusted);
    return store.now() + EVERY_MS;
  });
  const logsAlarm = new Alarm(store, "age out logs", () => {
    if (!clock.isTrusted) return store.now() + EVERY_MS;
    removeOldAttemptLogs().catch(logFailure);
    const inUse = pools.live().map((pool) => home.sparesOf(pools.toPool(pool).board));
    removeOldSpares(home, store.now(), inUse).catch(logFailure);
    return store.now() + EVERY_MS;
  });

  return {
    start: () => [keysAlarm, sessionsAlarm, logsAlarm].forEach((alarm) => alarm.setFor(store.now() + SOON_MS)),
    sessionEnded: () => sessionsAlarm.setFor(store.now() + SOON_MS),
  };
}
