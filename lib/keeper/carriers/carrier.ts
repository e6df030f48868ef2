import type { Environment } from "../../platform/environment.ts";

/** A fault of a host that trying again will not mend. */
export class HostFault extends Error {}

export interface Approach {
  /** Names one of the host's places, if it has many. */
  place: string;
  /** False once a worker has started there: a new place of the same name would not have it. */
  mayCreate: boolean;
  leaseMs: number;
  /** The user's, which finds their `ssh` or `kubectl` and its login. */
  env: Environment;
  signal: AbortSignal;
  /** Told why it is taking long. */
  onWait(reason: string): void;
}

/** The way to a host. The engine behind it places, authenticates and encrypts; roost needs only a shell there. */
export interface Carrier {
  /** Whether each worker has a place of its own, which confines it. Otherwise the host is one place. */
  isEnclosing: boolean;
  /** The command whose stdin and stdout are those of a `sh` at the place. */
  shellAt(approach: Approach): Promise<string[]>;
  /** Removes the places that it has made and that are no longer wanted. */
  sweep?(isWanted: (place: string) => boolean, env: Environment): Promise<void>;
}
