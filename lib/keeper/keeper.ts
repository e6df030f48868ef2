import { Client } from "../client/client.ts";
import { StartError } from "../platform/child.ts";
import { delay, within } from "../platform/delay.ts";
import { mayAutostart, sessionMark } from "../platform/environment.ts";
import { exists, type Home, makePrivateFolder } from "../platform/home.ts";
import { LogFile } from "../platform/log_file.ts";
import { adoptOrphans, isRoostsOwn } from "../platform/orphans.ts";
import { endTree } from "../platform/process_tree.ts";
import { identify } from "../platform/processes.ts";
import { writeRunFile } from "../platform/run_files.ts";
import { isConcierge } from "../protocol/concierge_launch.ts";
import { messageOf } from "../protocol/errors.ts";
import { type ExitRecord, isService, type RunKind } from "../protocol/launch.ts";
import { SESSION_LOG_MAX } from "../protocol/limits.ts";
import { plannerOptionsOf } from "../protocol/planning.ts";
import { type KeeperContext, type RunEnd, sessionEnvironment } from "./context/keeper_context.ts";
import { runCommand } from "./run_command.ts";
import { inPlace } from "./sandbox/in_place.ts";

/** How long an ending keeper waits for the daemon to learn its child's pid. */
const LAST_WORD_MS = 1000;
const RECORD_RETRY_MS = 250;

/**
 * Holds one run of one session: starts the child, keeps its log, and records how it ended. Once attached it needs no
 * daemon, which is why killing the daemon interrupts nothing.
 *
 * @param farRun On another machine than the daemon's: the name of the run.
 */
export async function keep(home: Home, session: string, keeperToken: string, farRun?: string): Promise<void> {
  const stop = new AbortController();
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => stop.abort());
  const far = farRun ? new (await import("./outpost/far_keeper.ts")).FarKeeper(home, session, farRun, stop) : undefined;
  const hasHome = (): boolean => exists(far ? home.folder : home.store);
  const client = new Client({ home, identity: { session, token: keeperToken }, persistent: true, revivesOnly: true });
  // The session is unknown or its home is gone, so nobody could ever stop the child again.
  client.on("failure", ({ code }) => (code === "unauthorized" || !hasHome()) && stop.abort());

  const stopped = new Promise<undefined>((resolve) => stop.signal.addEventListener("abort", () => resolve(undefined)));
  const attached = await Promise.race([client.call("keeper-attach", { pid: process.pid }), stopped]);
  if (!attached) return;
  const { token, run, kind } = attached;
  const launch = far?.launchHere(attached.launch) ?? attached.launch;
  client.options.autostart = mayAutostart() && mayAutostart(launch.env);

  const record = (name: "child" | "keeper", pid: number): void => {
    const id = identify(pid);
    try {
      if (id) writeRunFile(home, session, name, id);
    } catch {
      // On a full disk the session's processes can still be found by their mark.
    }
  };
  record("keeper", process.pid);
  const mark = sessionMark(token);
  const endOrphans = adoptOrphans(mark);
  const isOwn = isRoostsOwn(home.folder, mark);
  let childPid: number | undefined;
  let startReported: Promise<unknown> = Promise.resolve();
  const context: KeeperContext = {
    home,
    session,
    run,
    launch,
    env: sessionEnvironment(launch.env, home, session, token),
    mark,
    endOrphans: (spared, tenancy) => endOrphans((pid) => pid === spared || isOwn(pid), tenancy),
    client,
    far,
    log: far?.logOf() ?? new LogFile(home.sessionLog(session), SESSION_LOG_MAX),
    stopping: stop.signal,
    track: (pid) => record("child", pid),
    started(pid) {
      childPid = pid;
      startReported = client.call("keeper-started", { pid, sandbox: far?.sandbox }).catch(() => {});
    },
  };
  // A fault in the keeper's own code must not orphan the child.
  const noteFault = (error: unknown): void => context.log.write(`roost: the keeper hit a fault: ${messageOf(error)}\n`);
  process.on("uncaughtException", noteFault).on("unhandledRejection", noteFault);

  const end = await runSession(context, kind).catch((error): RunEnd => {
    context.log.write(`roost: ${messageOf(error)}\n`);
    const unstartable = error instanceof StartError;
    return { state: "failed", exitCode: unstartable ? 127 : null, reason: messageOf(error), unstartable };
  });
  // A clerk's checks have ended their own, and what the user's post-merge hook has started is the user's.
  // What an envoy's carrier has started is its host's, even if that is this machine.
  if (!isService(kind)) await context.endOrphans();
  await endTree({ roots: [], mark });
  if (client.isConnected) await within(LAST_WORD_MS, startReported);
  await far?.flush();
  const exit: ExitRecord = { ...end, run, pid: childPid, ...stop.signal.aborted && { state: "stopped" } };
  await recordExit(home, session, exit, hasHome);
}

/** The keeper alone knows how the run ended, so on a full disk it stays until there is room to say so. */
async function recordExit(home: Home, session: string, exit: ExitRecord, hasHome: () => boolean): Promise<void> {
  while (hasHome()) {
    try {
      makePrivateFolder(home.sessionFolder(session));
      return writeRunFile(home, session, "exit", exit);
    } catch {
      await delay(RECORD_RETRY_MS);
    }
  }
}

async function runSession(context: KeeperContext, kind: RunKind): Promise<RunEnd> {
  if (kind === "clerk") return (await import("./clerk/clerk.ts")).runClerk(context);
  if (kind === "envoy") return (await import("./envoy/envoy.ts")).runEnvoy(context);
  if (kind === "worker") return (await import("./worker/worker.ts")).runWorker(context);
  if (isConcierge(context.launch)) return (await import("./concierge/run_concierge.ts")).runConcierge(context);
  const planner = plannerOptionsOf(context.launch);
  if (planner) return (await import("./planner/run_planner.ts")).runPlanner(context, planner);
  const run = context.launch.agent ? (await import("./agents/run_agent.ts")).runAgent : runCommand;
  return inPlace(context, false, (sandbox) => run(context, sandbox));
}
