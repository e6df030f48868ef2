import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isLoopback } from "./address.ts";

const newSecret = (): string => randomBytes(24).toString("base64url");
const isSame = (a: string, b: string): boolean =>
  timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));

/** Decides who gets in. Its secrets are only in memory, so they end with the process. */
export class Guard {
  readonly token: string = newSecret();
  /** The origins that the page is reached at. */
  origins: string[] = [];
  #ticket: { secret: string; onUse(): void } | undefined;

  /** A secret that lets one page in, once, so that the browser's history keeps nothing of worth. */
  issueTicket(onUse: () => void): string {
    this.#ticket = { secret: newSecret(), onUse };
    return this.#ticket.secret;
  }

  /** Another site can point a name of its own at this address, but not a loopback name. A tunnel may change the port. */
  knowsHost({ host = "" }: IncomingHttpHeaders): boolean {
    const url = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`) : null;
    return url !== null &&
      (isLoopback(url.hostname) || this.origins.some((origin) => new URL(origin).host === url.host));
  }

  /** Only the page itself may call, and not another site or another port of this machine. */
  knowsOrigin({ origin, host }: IncomingHttpHeaders): boolean {
    return origin !== undefined && (origin === `http://${host}` || this.origins.includes(origin));
  }

  accepts(secret: string): boolean {
    return isSame(secret, this.token) || (this.#ticket !== undefined && isSame(secret, this.#ticket.secret));
  }

  /** Like {@link accepts}, and uses a ticket up. */
  admits(secret: string): boolean {
    if (!this.accepts(secret)) return false;
    if (!isSame(secret, this.token)) {
      this.#ticket!.onUse();
      this.#ticket = undefined;
    }
    return true;
  }
}
