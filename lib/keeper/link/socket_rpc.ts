/** Calls between two of roost's processes on one machine, over a socket in its home. */
import { rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { type Procedures, Rpc } from "../../platform/rpc.ts";
import { RoostError } from "../../protocol/errors.ts";

/** Listens in the place of whatever listened at `path` before. */
export function listenAt(path: string, accept: (socket: Socket) => void, allowHalfOpen: boolean = false): Server {
  rmSync(path, { force: true });
  return createServer({ allowHalfOpen }, (socket) => accept(socket.on("error", () => {}))).listen(path);
}

/** @throws {RoostError} `unreachable`. */
export function connectTo(path: string, allowHalfOpen: boolean = false): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket: Socket = connect({ path, allowHalfOpen }, () => resolve(socket));
    socket.on("error", () => reject(new RoostError("unreachable", `Nothing answers on ${path}`)));
  });
}

/** @param other Who is at the other end, for the calls that fail when it has gone. */
export function rpcOn<Theirs extends Procedures>(socket: Socket, own: Procedures, other: string): Rpc<Theirs> {
  return new Rpc(socket, socket, own, () => Promise.resolve(`${other} has gone`));
}

export function isUnreachable(error: unknown): boolean {
  return error instanceof RoostError && error.code === "unreachable";
}
