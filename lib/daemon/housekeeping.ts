import { opendir, rm, stat } from "node:fs/promises";
import { readConfig } from "../platform/config.ts";
import { DAY_MS } from "../protocol/duration.ts";
import { messageOf } from "../protocol/errors.ts";
import { Alarm } from "../store/alarm.ts";
import type { Subjects } from "./subjects.ts";

const EVERY_MS = 60 * 60_000;
/** Soon after a start, but not in the way of the clients that wait for it. */
const SOON_MS = 1000;
/** Between two steps of a long trim of the request keys. */
const STEP_MS = 20;

/** Ages out what is kept only for a time: ended sessions, attempts' logs and request keys. */
export function startHousekeeping({ store, home, keys, sessions, lifecycle }: Subjects): void {
  const logFailure = (error: unknown): void => store.log(`Could not tidy up: ${messageOf(error)}`);

  const removeOldAttemptLogs = async (): Promise<void> => {
    const oldestKept = store.now() - readConfig(home).keepAttemptLogsDays * DAY_MS;
    for await (const { name } of await opendir(home.attempts)) {
      const path = `${home.attempts}/${name}`;
      if ((await stat(path)).mtimeMs < oldestKept) await rm(path, { force: true });
    }
  };

  const keysAlarm = new Alarm(store, "forget old keys", () => store.now() + (keys.trim() ? STEP_MS : EVERY_MS));
  const sessionsAlarm = new Alarm(store, "age out sessions", () => {
    try {
      readConfig(home);
    } catch (error) {
      // Nothing is deleted on a guess at what a broken config meant.
      return (logFailure(error), store.now() + EVERY_MS);
    }
    lifecycle.ageOut();
    return store.now() + EVERY_MS;
  });
  const logsAlarm = new Alarm(store, "age out logs", () => {
    removeOldAttemptLogs().catch(logFailure);
    return store.now() + EVERY_MS;
  });

  for (const alarm of [keysAlarm, sessionsAlarm, logsAlarm]) alarm.setFor(store.now() + SOON_MS);
  sessions.hooks.ended.push(() => sessionsAlarm.setFor(store.now() + SOON_MS));
}
