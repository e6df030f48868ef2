import { fileURLToPath } from "node:url";

/** Apart from the project's own packages, so that only those who measure download them. */
export const PACKAGES: string = fileURLToPath(new URL("../../../dist/peers/node_modules", import.meta.url));

/** A program that roost is measured beside. */
export interface Peer {
  name: string;
  /** Undefined if it is not installed. */
  version(): string | undefined;
  install: string;
}
