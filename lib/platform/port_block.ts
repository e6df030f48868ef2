/**
 * Blocks of TCP ports for processes that run side by side. A block is held by listening on the port after it, so that
 * no other process of roost's on this machine takes it, whatever its home, and so that a killed holder gives it up.
 */
import { createServer, type Server } from "node:net";
import { errnoOf } from "../protocol/errors.ts";
import type { Environment } from "./environment.ts";

export const PORTS_IN_BLOCK = 10;
/** The blocks end below 32768, where Linux begins to hand out ports by itself. */
const FIRST_PORT = 20_000;
const STRIDE = 20;
const SLOTS = 630;

export interface PortBlock {
  first: number;
  /** `ROOST_PORT` and `ROOST_SLOT`. */
  variables: Environment;
  release(): void;
}

/** The port by which the block that has `port` is held, which may be `port` itself. */
export function guardOf(port: number): number | undefined {
  const [slot, offset] = [Math.floor((port - FIRST_PORT) / STRIDE), (port - FIRST_PORT) % STRIDE];
  return slot >= 1 && slot <= SLOTS && offset <= PORTS_IN_BLOCK ? port - offset + PORTS_IN_BLOCK : undefined;
}

/** The free block with the lowest number. It does not keep this process alive. */
export async function takePortBlock(): Promise<PortBlock> {
  for (let slot = 1; slot <= SLOTS; slot++) {
    const first = FIRST_PORT + slot * STRIDE;
    const guard = await listenOn("127.0.0.1", first + PORTS_IN_BLOCK);
    if (guard === "taken") continue;
    const release = (): void => void guard?.close();
    const ports = Array.from({ length: PORTS_IN_BLOCK }, (_, offset) => first + offset);
    if ((await Promise.all(ports.map(isFree))).every(Boolean)) {
      return { first, variables: { ROOST_PORT: String(first), ROOST_SLOT: String(slot) }, release };
    }
    release();
  }
  throw new Error(`No ${PORTS_IN_BLOCK} ports in a row are free from ${FIRST_PORT} on, for ROOST_PORT`);
}

async function isFree(port: number): Promise<boolean> {
  for (const host of ["127.0.0.1", "::1"]) {
    const server = await listenOn(host, port);
    if (server === "taken") return false;
    if (server) await new Promise((resolve) => server.close(resolve));
  }
  return true;
}

/** Undefined if the machine lacks the address, in which case nobody else listens there either. */
function listenOn(host: string, port: number): Promise<Server | "taken" | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once("error", (error) => resolve(errnoOf(error) === "EADDRINUSE" ? "taken" : undefined));
    server.listen({ host, port, exclusive: true }, () => resolve(server.unref()));
  });
}
