/** Decides whether a check's result stands although other servers ran beside it. */
import { setTimeout as sleep } from "node:timers/promises";
import { tryGit } from "../../git/run_git.ts";
import { isEphemeral } from "../../platform/listeners.ts";
import { canHaveOwnNetwork } from "../../platform/own_network.ts";
import { readTcpTable } from "../../platform/tcp_table.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { commandsOf, type Ticket } from "../../protocol/gate.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import type { ClientLog } from "./client_log.ts";
import type { Run } from "./port_watch.ts";
import { type Rival, servingFrom } from "./rival_watch.ts";

const PORTS_REMEMBERED = 64;
const POLL_MS = 250;
const TOLD_AFTER_MS = 3000;
/** A check runs again beside a server that has had no new client for this long, and four times as long at each further try. */
const QUIET_MS = 2000;
/** The first run apart may take this many times as long as a pass, and this share of the gate's timeout besides. */
const APART_FACTOR = 3;
const APART_SHARE = 1 / 30;
const APART_NOTE = "\nIt ran with a network of its own, since another program had its port.";
const ADVICE = "Have the tests and the workers' servers listen on $ROOST_PORT or on port 0";

/** No result can be had until the user has acted. The work is kept, and no attempt is used. */
export class PortTaken extends Error {}

/** A run with a network of its own has taken too long, as when it waits for a database that it cannot reach. */
export class Overdue extends Error {}

export interface Outcome {
  run: Run;
  failure?: Failure;
}

/** A check whose result is in question. */
export interface Inquiry {
  ticket: Ticket;
  site: Site;
  /** What is checked: one of these. */
  commit?: string;
  folder?: string;
  /** Runs it again with a network of its own. It throws {@link Overdue} after `limitMs`. */
  runApart(limitMs?: number): Promise<Outcome>;
  /** Runs the same commands on the base, unless there is none. */
  runOnBase?(isApart: boolean, limitMs?: number): Promise<Outcome>;
  /** When it first had to wait for a port. */
  waitingSince?: number;
  /** How often it has waited. */
  waits?: number;
}

interface Doubt {
  /** The rivals that are worth a run apart, and those of them that are worth waiting for. */
  suspects: Rival[];
  likely: Set<Rival>;
  /** Whether there is a sign that the check wanted a port that was taken. */
  isWanted: boolean;
}

/** What has been learnt of one pool's checks. */
interface Habits {
  /** The last ports that they were seen to listen on. */
  ports: number[];
  /** Whether they can pass without the machine's network. */
  passApart?: boolean;
  /** They have passed by themselves without wanting any of the ports that the system had chosen for rivals. */
  isCleared?: boolean;
  isTold?: boolean;
  /** How long the slowest of them took to pass. */
  passMs?: number;
}

export class Rivalry {
  readonly #habits = new Map<number, Habits>();

  /** @param tell Puts a notice in the user's inbox. */
  constructor(private readonly clients: ClientLog, private readonly tell: (text: string) => void) {}

  /**
   * Gives the outcome that counts, or nothing once the port in question is free or quiet and the check is to run again.
   *
   * @throws {PortTaken}
   */
  async settle(inquiry: Inquiry, open: Outcome): Promise<Outcome | undefined> {
    const { run, failure } = open;
    const habits = this.#learnFrom(run);
    if (!failure) habits.passMs = Math.max(habits.passMs ?? 0, performance.now() - run.startedAt);
    if (run.rivals.size === 0 || (!failure && run.wasUnanswered)) return open;
    const { suspects, likely } = await this.#suspectsOf(inquiry, open, habits);
    if (suspects.length === 0) return open;

    const doubt = { suspects, likely, isWanted: run.saysAddressIsInUse };
    const mayRunApart = habits.passApart !== false && canHaveOwnNetwork(inquiry.site.env);
    const settled = mayRunApart && await this.#settleApart(inquiry, open, doubt, habits).catch((error) => {
      if (!(error instanceof Overdue)) throw error;
      inquiry.site.log("── That takes too long, so it may need the machine's network\n");
      if (habits.passMs !== undefined) habits.passApart ??= false;
    });
    if (settled) return settled;

    const inTheWay = [...likely].filter(({ hadClient, isRoosts }) => hadClient || (failure && isRoosts));
    if (inTheWay.length === 0) return open;
    const isWanted = doubt.isWanted || inTheWay.some(({ port }) => habits.ports.includes(port));
    const isUntouched = !isWanted && !inTheWay.some(({ hadClient }) => hadClient);
    if (isUntouched && await this.#passesOnBase(inquiry, false, inTheWay)) return open;
    const named = inTheWay.filter(({ port }) => run.portsSaidInUse.has(port));
    await this.#awaitTurn(inquiry, named.length > 0 ? named : inTheWay, isWanted, habits);
  }

  /** Gives the outcome that counts, if a run with a network of its own decides that. It may add to `doubt`. */
  async #settleApart(inquiry: Inquiry, open: Outcome, doubt: Doubt, habits: Habits): Promise<Outcome | undefined> {
    const { suspects, likely } = doubt;
    inquiry.site.log(`── Another program had ${portsOf(suspects)}, so it runs again with a network of its own\n`);
    const limitMs = limitApart(inquiry, open, habits);
    const apart = await inquiry.runApart(limitMs);
    this.#learnFrom(apart.run);
    const wanted = suspects.filter(({ port }) => apart.run.ports.has(port));
    for (const rival of wanted) likely.add(rival);
    const isWanted = doubt.isWanted = wanted.length > 0 || (doubt.isWanted && !apart.run.saysAddressIsInUse);
    if (!apart.failure) {
      habits.passApart = true;
      habits.isCleared ||= !isWanted;
      // A suite may skip what needs the network, so only a port that it wanted explains a failure away.
      return isWanted || !open.failure ? apart : undefined;
    }
    if (open.failure && !isWanted && likely.size === 0) return open;
    habits.passApart ??= await this.#passesOnBase(inquiry, true, [], limitMs);
    if (!habits.passApart) return undefined;
    if (isWanted) return { ...apart, failure: { ...apart.failure, text: apart.failure.text + APART_NOTE } };
    if (open.failure) return open;
    // Either a rival has answered it, or this change is the first to need the network.
    for (const rival of suspects) if (rival.isRoosts) likely.add(rival);
  }

  #learnFrom({ ticket, ports }: Run): Habits {
    const habits = this.#habits.get(ticket.pool) ?? { ports: [] };
    this.#habits.set(ticket.pool, habits);
    habits.ports = [...new Set([...ports, ...habits.ports])].slice(0, PORTS_REMEMBERED);
    return habits;
  }

  async #suspectsOf(
    inquiry: Inquiry,
    { run, failure }: Outcome,
    habits: Habits,
  ): Promise<Omit<Doubt, "isWanted">> {
    const all = [...run.rivals.values()];
    // A server in the very folder that is checked serves the same files.
    const harmless = inquiry.folder && !failure ? await servingFrom(inquiry.folder, all) : [];
    const rivals = all.filter((rival) => !harmless.includes(rival));
    const isSaid = ({ port }: Rival): boolean => run.portsSaidInUse.has(port);

    // A failure for want of an outsider's port is tried again, and then blamed on the machine.
    const outsiders = rivals.filter((rival) => !rival.isRoosts && !failure && (rival.hadClient || isSaid(rival)));
    const usersOwn = await servingFrom(inquiry.site.cwd, inquiry.commit ? outsiders : []);

    const own = rivals.filter(({ isRoosts }) => isRoosts);
    const isKnown = (rival: Rival): boolean =>
      !isEphemeral(rival.port) || isSaid(rival) || habits.ports.includes(rival.port) ||
      (rival.hadClient && run.saysAddressIsInUse);
    const unclear = own.filter((rival) => !isKnown(rival) && (failure || rival.hadClient));
    const likely = [
      ...own.filter(isKnown),
      ...await writtenDown(inquiry, unclear),
      ...outsiders.filter(isSaid),
      ...usersOwn,
    ];
    return {
      suspects: [...new Set([...likely, ...outsiders, ...habits.isCleared ? [] : unclear])],
      likely: new Set(likely),
    };
  }

  /** @param beside These must have run all the while, and had no client. */
  async #passesOnBase(
    { site, runOnBase }: Inquiry,
    isApart: boolean,
    beside: Rival[],
    limitMs?: number,
  ): Promise<boolean | undefined> {
    if (!runOnBase) return undefined;
    site.log("── Checking the base in the same way\n");
    const { run, failure } = await runOnBase(isApart, limitMs);
    return !failure && beside.every(({ socket }) => run.rivals.get(socket)?.hadClient === false);
  }

  /** Waits until the rivals have ended. A check that does not seem to want their ports need only wait until they are quiet. */
  async #awaitTurn(inquiry: Inquiry, rivals: Rival[], isWanted: boolean, habits: Habits): Promise<void> {
    const { site, ticket: { task, gate } } = inquiry;
    const outsiders = rivals.filter(({ isRoosts }) => !isRoosts);
    if (outsiders.length > 0) {
      throw new PortTaken(
        `The verify command found ${portsOf(outsiders)} in use, and may have tested the program that listens there. ` +
          "End that program",
      );
    }
    const cause = `a process of another task listens on ${portsOf(rivals)}`;
    site.log(`── This result does not count, and the check waits: ${cause}\n`);
    const since = inquiry.waitingSince ??= performance.now();
    const waits = inquiry.waits = (inquiry.waits ?? 0) + 1;
    const quietMs = isWanted ? Infinity : QUIET_MS * 4 ** (waits - 1);
    for (let quietSince = performance.now();; await sleep(POLL_MS, undefined, { signal: site.signal })) {
      const waitedMs = performance.now() - since;
      if (waitedMs > gate.timeoutMs) {
        throw new PortTaken(
          `The verify command has had no turn for ${formatDuration(gate.timeoutMs)}: ${cause}. ${ADVICE}`,
        );
      }
      if (waitedMs > TOLD_AFTER_MS && !habits.isTold) {
        habits.isTold = true;
        this.tell(`Task ${task}'s check waits, because ${cause}.\n${ADVICE}`);
      }
      const table = await readTcpTable();
      const left = table.listeners.filter(({ socket }) => rivals.some((rival) => rival.socket === socket));
      for (const rival of left) quietSince = Math.max(quietSince, await this.clients.latestOf(table, rival));
      if (left.length === 0 || performance.now() - quietSince > quietMs) return;
    }
  }
}

/** How long a run apart may take. One that is known to work has no limit, nor has one that could only wait for its port instead. */
function limitApart({ ticket }: Inquiry, { run }: Outcome, { passApart, passMs }: Habits): number | undefined {
  if (passApart || (passMs === undefined && run.saysAddressIsInUse)) return undefined;
  return APART_FACTOR * (passMs ?? performance.now() - run.startedAt) + APART_SHARE * ticket.gate.timeoutMs;
}

/** A fixed port in the system's own range looks like one that the system chose, but it has to be written somewhere. */
async function writtenDown({ ticket: { gate }, site, commit }: Inquiry, rivals: Rival[]): Promise<Rival[]> {
  if (rivals.length === 0) return [];
  const patterns = rivals.flatMap(({ port }) => ["-e", String(port)]);
  const inFiles = commit && (await tryGit(site, ["grep", "-IFwoh", ...patterns, commit, "--"])).stdout;
  const numbers = new Set(
    [inFiles, gate.setup, ...commandsOf(gate), ...Object.values(site.env)].join(" ").match(/\b\d+\b/g),
  );
  return rivals.filter(({ port }) => numbers.has(String(port)));
}

function portsOf(rivals: Rival[]): string {
  const ports = [...new Set(rivals.map(({ port }) => port))];
  return `${ports.length > 1 ? "ports" : "port"} ${ports.slice(0, 5).join(", ")}`;
}
