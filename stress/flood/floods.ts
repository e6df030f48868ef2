/** One way to run into each bound. Every flood is of a fixed size, and tells what the client itself saw of the bound. */
import { execFileSync } from "node:child_process";
import { delay } from "../../lib/platform/delay.ts";
import { encodeRequest } from "../../lib/protocol/envelope.ts";
import * as limits from "../../lib/protocol/limits.ts";
import type { Bound } from "../../lib/protocol/ops/daemon.ts";
import type { Rig } from "../rig.ts";
import { sum, upTo } from "../statistics.ts";
import { RudeClient } from "./rude_client.ts";

const MIB = 2 ** 20;
const ENDLESS_LINE_BYTES = 300e6;
const CONNECTIONS = 2000;
const PIPELINED = 60_000;
/** A write that takes this long is being held back. */
const HELD_BACK_MS = 300;
/** How long a bound may take to show. Running out is a finding, not a hang. */
const PATIENCE_MS = 20_000;
const FILLER = new Uint8Array(MIB / 4).fill(0x78);

/** Something that a flooding client counted, and the least that the bound allows it to be. */
export interface Evidence {
  what: string;
  count: number;
  atLeast: number;
}

export interface Flood {
  bound: Bound;
  /** The invariant's name. */
  promise: string;
  step: string;
  run(rig: Rig): Promise<Evidence[]>;
}

export const FLOODS: Flood[] = [
  { bound: "line", promise: "an endless line is cut off", step: "Sending 300 MB with no newline", run: endlessLines },
  { bound: "connections", promise: "connections are capped", step: "Opening 2,000 connections", run: connections },
  { bound: "waiters", promise: "parked waits are capped", step: "Parking too many waits", run: waits },
  { bound: "inflight", promise: "a pipeline is held back, then served", step: "Pipelining requests", run: pipeline },
  { bound: "backlog", promise: "a client that never reads is dropped", step: "Leaving output unread", run: deafness },
  { bound: "buffers", promise: "all buffers together are capped", step: "Filling every buffer", run: hoarding },
];

/** Both runtimes raise their soft limit to the hard one, so only that can be too low. */
export function requireDescriptors(): void {
  const [limit, needed] = [
    Number(execFileSync("/bin/sh", ["-c", "ulimit -Hn"], { encoding: "utf8" })),
    CONNECTIONS + 100,
  ];
  if (limit < needed) throw new Error(`flood needs ${needed} open files, and \`ulimit -Hn\` is ${limit}. Raise it`);
}

async function endlessLines(rig: Rig): Promise<Evidence[]> {
  const clients: RudeClient[] = [];
  for (let leftBytes = ENDLESS_LINE_BYTES; leftBytes > 0; leftBytes -= clients.at(-1)!.sentBytes || leftBytes) {
    const client = await RudeClient.open(rig);
    clients.push(client);
    // Twice the limit leaves room for what the kernel holds.
    await fill(client, 2 * limits.LINE_MAX_REQUEST);
  }
  const count = clients.filter(({ isClosed }) => isClosed).length;
  closeAll(clients);
  return [{ what: "endless lines were cut off", count, atLeast: clients.length }];
}

async function connections(rig: Rig): Promise<Evidence[]> {
  const clients: RudeClient[] = [];
  while (clients.length < CONNECTIONS) clients.push(...await open(rig, 50));
  const answers = clients.map((client) => client.read());
  const surplus = CONNECTIONS - limits.CONNS_MAX;
  const oldest = clients.slice(0, surplus);
  const evicted = await settle(rig, surplus, () => oldest.filter(({ isClosed }) => isClosed).length);
  // Once all have asked something, none makes room any more.
  await Promise.all(clients.map((client) => client.send(encodeRequest(1, "ping", {}))));
  await settle(rig, CONNECTIONS, () => clients.filter(({ isClosed }, at) => isClosed || answers[at]!.length).length);
  const newcomer = await RudeClient.open(rig);
  const told = newcomer.read();
  const refused = await settle(rig, 1, () => told.filter((line) => "event" in line && line.event === "closing").length);
  closeAll([...clients, newcomer]);
  await rig.until(async () => (await rig.hub.call("overview", {})).connections < limits.CONNS_MAX / 2);
  return [
    { what: "of the oldest silent connections made room", count: evicted, atLeast: surplus },
    { what: "newcomers were told that there is no room", count: refused, atLeast: 1 },
  ];
}

async function waits(rig: Rig): Promise<Evidence[]> {
  const [client, surplus] = [await RudeClient.open(rig), 100];
  const answers = client.read();
  const wait = { label: "never used", waitMs: 2 * PATIENCE_MS };
  await client.send(requests(limits.WAITERS_MAX_PER_CONNECTION + surplus, "task.next", wait));
  const count = await settle(rig, surplus, () => answers.filter((one) => "code" in one && one.code === "limit").length);
  client.close();
  return [{ what: "waits were refused", count, atLeast: surplus }];
}

async function pipeline(rig: Rig): Promise<Evidence[]> {
  const client = await RudeClient.open(rig);
  const text = requests(PIPELINED, "ping", {});
  let sentAt = performance.now();
  const sending = (async (): Promise<void> => {
    for (let from = 0; from < text.length; from += 16_384, sentAt = performance.now()) {
      await client.send(text.slice(from, from + 16_384));
    }
  })();
  await rig.until(() => performance.now() - sentAt > HELD_BACK_MS);
  const unsent = text.length - client.sentBytes;
  const answers = client.read();
  await settle(rig, PIPELINED, () => answers.length);
  client.close();
  await sending;
  const answered = answers.filter((one, index) => "ok" in one && one.ok && one.id === index + 1).length;
  return [
    { what: "bytes were held back", count: unsent, atLeast: 1 },
    { what: "requests were answered in order once the client read", count: answered, atLeast: PIPELINED },
  ];
}

/** One client subscribes and one pipelines large answers, and neither reads. */
async function deafness(rig: Rig): Promise<Evidence[]> {
  const [subscriber, asker] = await open(rig, 2) as [RudeClient, RudeClient];
  const tooMuchBytes = limits.SEND_BACKLOG_MAX + 2 * MIB;
  await subscriber.send(encodeRequest(1, "subscribe", {}));
  await asker.send(requests(tooMuchBytes / limits.TEXT_MAX, "task.show", { id: await addLargeTask(rig) }));
  // A note's entry in the feed holds the title and the text, at three bytes a character here.
  const text = "巢".repeat(limits.TITLE_MAX);
  const notesAtOnce = 50;
  for (let bytes = 0; bytes < tooMuchBytes; bytes += notesAtOnce * 2 * 3 * text.length) {
    const { task: { id } } = await rig.hub.call("task.add", { title: text });
    await Promise.all(upTo(notesAtOnce).map(() => rig.hub.call("task.note", { id, text })));
  }
  const dropped = (client: RudeClient): Promise<number> => settle(rig, 1, () => countDropped([client], "\n"));
  const evidence = [
    { what: "subscribers were dropped", count: await dropped(subscriber), atLeast: 1 },
    { what: "pipelining clients were dropped", count: await dropped(asker), atLeast: 1 },
  ];
  closeAll([subscriber, asker]);
  return evidence;
}

/** Every client keeps within its own limits: first with an unfinished line each, then with unread answers. */
async function hoarding(rig: Rig): Promise<Evidence[]> {
  const id = await addLargeTask(rig);
  const hoard = async (
    what: string,
    bytes: number,
    begin: (client: RudeClient) => Promise<void>,
  ): Promise<Evidence> => {
    const fitting = Math.floor(limits.BUFFERS_MAX / bytes);
    const clients = await open(rig, Math.ceil(fitting * 1.25));
    for (const client of clients) await begin(client);
    const atLeast = clients.length - fitting;
    const count = await settle(rig, atLeast, () => countDropped(clients, " "));
    closeAll(clients);
    return { what, count, atLeast };
  };
  const [lineBytes, unreadBytes] = [limits.LINE_MAX_REQUEST - FILLER.length, limits.SEND_BACKLOG_MAX - 2 * MIB];
  // One MiB more than is counted on, since the kernel takes some of it.
  const shows = requests((unreadBytes + MIB) / limits.TEXT_MAX, "task.show", { id });
  return [
    await hoard("clients with unfinished lines were dropped", lineBytes, (client) => fill(client, lineBytes)),
    await hoard("clients with unread answers were dropped", unreadBytes, (client) => client.send(shows)),
  ];
}

async function addLargeTask(rig: Rig): Promise<number> {
  return (await rig.hub.call("task.add", { title: "Large", detail: "x".repeat(limits.TEXT_MAX) })).task.id;
}

async function fill(client: RudeClient, bytes: number): Promise<void> {
  while (!client.isClosed && client.sentBytes < bytes) await client.send(FILLER);
}

/** @param probe Harmless text to write, which is how a client that does not read finds out. */
async function countDropped(clients: RudeClient[], probe: string): Promise<number> {
  await Promise.race([Promise.all(clients.map((client) => client.send(probe))), delay(HELD_BACK_MS)]);
  return sum(clients.map(({ isClosed }) => Number(isClosed)));
}

/** The count, once it has reached `wanted` or has had its time. */
async function settle(rig: Rig, wanted: number, count: () => number | Promise<number>): Promise<number> {
  const deadline = performance.now() + PATIENCE_MS;
  let found = 0;
  await rig.until(async () => (found = await count()) >= wanted || performance.now() > deadline, 50);
  return found;
}

function requests(count: number, op: string, args: object): string {
  return upTo(count).map((id) => encodeRequest(id, op, args)).join("");
}

function open(rig: Rig, count: number): Promise<RudeClient[]> {
  return Promise.all(upTo(count).map(() => RudeClient.open(rig)));
}

function closeAll(clients: RudeClient[]): void {
  for (const client of clients) client.close();
}
