import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { excerpt } from "../../protocol/text.ts";
import { usageError } from "../text/flags.ts";

export interface Address {
  /** As a URL spells it, so an IPv6 address is in brackets. */
  host: string;
  port: number;
}

export const DEFAULT_ADDRESS: Address = { host: "127.0.0.1", port: 7667 };
const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const WILDCARDS = ["0.0.0.0", "[::]"];

/** `HOST:PORT`. With no host it is loopback. */
export function parseAddress(typed: string): Address {
  const [, host = "", port] = /^(?:(\[[^\]]+\]|[^:/@\s]*):)?(\d{1,5})$/.exec(typed.trim()) ?? [];
  const url = port === undefined ? null : URL.parse(`http://${host || DEFAULT_ADDRESS.host}:${port}`);
  if (!url) throw usageError(`--listen: "${excerpt(typed, 60)}" is not HOST:PORT, such as 127.0.0.1:7667 or [::1]:0`);
  return { host: url.hostname, port: Number(port) };
}

export function parseOrigin(typed: string): string {
  const url = URL.parse(typed.trim());
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw usageError(`--origin: "${excerpt(typed, 60)}" is not a URL without a path, such as https://desk.example.net`);
}

export function isLoopback(host: string): boolean {
  return LOOPBACK_NAMES.includes(host) || (isIP(host) === 4 && host.startsWith("127."));
}

/** The origins of a server at `address`, the one for this machine's browser first. */
export function originsOf({ host, port }: Address): string[] {
  const own = WILDCARDS.includes(host)
    ? [
      ...LOOPBACK_NAMES,
      ...Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? [])
        .filter(({ internal, address }) =>
          !internal && (isIP(address) === 4 || (host === "[::]" && !address.startsWith("fe80")))
        )
        .map(({ address }) => isIP(address) === 6 ? `[${address}]` : address),
    ]
    : [host, ...isLoopback(host) ? LOOPBACK_NAMES : []];
  return [...new Set(own)].map((name) => new URL(`http://${name}:${port}`).origin);
}
