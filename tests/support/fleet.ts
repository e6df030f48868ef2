import { until } from "./until.ts";

/** A shell command that runs until it is stopped. */
export const IDLE = "exec sleep 600";

/** Starts a shell script as a session, and returns the session. */
export function runScript(world, script, ...flags) {
  return world.json("run", ...flags, "--", "sh", "-c", script);
}

export async function sessionOf(world, id) {
  return (await world.json("ps")).find((session) => session.id === id);
}

export function untilLogged(world, id, pattern) {
  return until(`${id} logs ${pattern}`, async () => pattern.exec(await world.ok("logs", id)));
}

export function untilTask(world, id, holds) {
  return until(`task ${id} is as awaited`, async () => {
    const task = await world.json("task", "show", id);
    return holds(task) && task;
  });
}

/** Registers a real process as a peer, and returns its connection, id, token and pid. */
export async function joinPeer(world, name, more = {}) {
  const { pid } = world.spawn(["sleep", "600"]);
  const wire = await world.wire();
  return { wire, pid, ...await wire.call("peer_register", { name, pid, ...more }) };
}

/** Another connection for a session whose token is known. */
export async function rejoin(world, { id, token }, capabilities) {
  const wire = await world.wire();
  await wire.call("hello", { capabilities });
  await wire.call("report", { session: id, token });
  return wire;
}

export const deliveriesOn = (wire) => wire.pushes.map(({ delivery }) => delivery);
