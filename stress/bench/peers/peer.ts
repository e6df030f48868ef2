/** A program that roost is measured beside. */
export interface Peer {
  name: string;
  /** Undefined if it is not installed. */
  version(): string | undefined;
  install: string;
}
