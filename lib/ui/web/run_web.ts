import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Client } from "../../client/client.ts";
import { errnoOf, messageOf, RoostError } from "../../protocol/errors.ts";
import { type Address, DEFAULT_ADDRESS, isLoopback, originsOf, parseAddress, parseOrigin } from "./address.ts";
import { Guard } from "./guard.ts";
import { openBrowser } from "./open_browser.ts";
import { loadPageFiles } from "./page_files.ts";
import { servePage } from "./page_link.ts";
import { createWebServer } from "./web_server.ts";

export interface WebTerms {
  listen?: string;
  origins?: string[];
  opensBrowser: boolean;
}

export interface WebLinks {
  /** For this machine's browser. Both hold the token. */
  url: string;
  /** For another device, if one can reach it. */
  remoteUrl: string | undefined;
  /** Whether it listens beyond loopback, where nothing is encrypted. */
  isExposed: boolean;
}

async function listen(server: Server, { host, port }: Address, mayMove: boolean): Promise<Address> {
  try {
    await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening");
    return { host, port: (server.address() as AddressInfo).port };
  } catch (error) {
    const isTaken = errnoOf(error) === "EADDRINUSE";
    if (isTaken && mayMove) return await listen(server, { host, port: 0 }, false);
    const cause = isTaken ? "another program listens there. Port 0 picks a free one" : messageOf(error);
    throw new RoostError(isTaken ? "conflict" : "bad_request", `Cannot listen on ${host}:${port}: ${cause}`);
  }
}

/** Serves the page for as long as this process lives. */
export async function startWeb(client: Client, terms: WebTerms): Promise<WebLinks> {
  const wanted = terms.listen === undefined ? DEFAULT_ADDRESS : parseAddress(terms.listen);
  const named = (terms.origins ?? []).map(parseOrigin);
  // The daemon refuses this to a session, which so gets no token.
  const [{ board }, files] = await Promise.all([client.call("overview", { board: process.cwd() }), loadPageFiles()]);
  const guard = new Guard();
  const { token } = guard;
  const server = createWebServer(guard, files, (socket) => servePage(socket, client.options, { token, board }));
  const address = await listen(server, wanted, terms.listen === undefined);
  const own = originsOf(address);
  guard.origins = [...named, ...own];
  if (terms.opensBrowser) openBrowser(client.options.home, own[0]!, guard);
  const remote = guard.origins.find((origin) => !isLoopback(new URL(origin).hostname));
  return {
    url: `${own[0]}/#token=${token}`,
    remoteUrl: remote && `${remote}/#token=${token}`,
    isExposed: !isLoopback(address.host),
  };
}
