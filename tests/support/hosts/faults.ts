import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { orNothing } from "../../../lib/platform/processes.ts";
import { until } from "../until.ts";

export const commandLineOf = ({ pid }) =>
  orNothing(() => [readFileSync(`/proc/${pid}/cmdline`, "utf8")]).join().replaceAll("\0", " ");

/** Reads the store, for what no command shows. */
export function rowsOf(world, sql) {
  using store = new DatabaseSync(world.home.store, { readOnly: true });
  return store.prepare(sql).all();
}

export async function killEnvoys(world) {
  for (const { keeperPid } of rowsOf(world, "SELECT keeperPid FROM sessions WHERE kind = 'envoy'")) {
    await world.kill(keeperPid);
  }
}

/** Waits until a live worker on `host` passes `test`, and gives it. */
export function untilWorker(world, host, what, test) {
  return until(
    `a worker on ${host} ${what}`,
    async () => (await world.json("ps")).find((session) => session.host === host && !session.endedAt && test(session)),
    120_000,
  );
}

export const failuresOf = (world) => rowsOf(world, "SELECT total(failures) AS failures FROM tasks")[0].failures;
