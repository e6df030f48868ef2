/** What the name of a host stands for. */
import { homedir } from "node:os";
import { resolve } from "node:path";
import { RoostError } from "../protocol/errors.ts";
import { LOCAL } from "../protocol/hosts.ts";
import { excerpt } from "../protocol/text.ts";
import { type Config, readConfig } from "./config.ts";
import type { Home } from "./home.ts";

export type Engine =
  | { kind: "ssh"; destination: string; port?: string }
  | { kind: "kubernetes"; context: string; namespace: string; image?: string; pod?: string }
  | { kind: "command"; command: string[] };

export type HostTerms = Engine & Pick<Config["hosts"][string], "folder" | "roost">;

/** No part may begin with a dash, which its program would take for a flag. */
const SSH_URL = /^ssh:\/\/(?:(\w[^\s/:]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d{1,5}))?\/?$/i;
/** A context may hold slashes, as those of EKS do. */
const KUBERNETES_URL = /^k8s:\/\/([^?\s]*)\/([a-z0-9][a-z0-9-]*)\/?(?:\?image=(\w\S*))?$/;

/** @throws {RoostError} `bad_request`, with the forms that a host may have. */
export function hostNamed(home: Home, name: string): HostTerms {
  const { hosts } = readConfig(home);
  // A URL without a context stands for the same one with the current context filled in.
  const known = [name, name.replace(/^k8s:\/\/.*\/(?=[^/]+$)/, "k8s:///")].find((key) => Object.hasOwn(hosts, key));
  const { url = name, command, image, pod, ...rest } = known === undefined ? {} : hosts[known]!;
  if (command) return { kind: "command", command, ...rest };

  const [, user, host, address, port] = SSH_URL.exec(url) ?? [];
  if (host ?? address) {
    return { kind: "ssh", destination: `${user ? `${user}@` : ""}${host ?? address}`, port, ...rest };
  }
  const [, context = "", namespace, ownImage] = KUBERNETES_URL.exec(url) ?? [];
  if (!namespace) {
    const forms = `ssh://[USER@]HOST[:PORT], k8s://[CONTEXT]/NAMESPACE, ${LOCAL}`;
    const names = Object.keys(hosts).join(", ") || "none so far";
    throw refusal(`"${excerpt(url, 200)}" is no host. Give ${forms}, or one that ${home.config} names (${names})`);
  }
  if (!ownImage && !image && !pod) {
    const advice = `Add ?image=IMAGE, or give "image" or "pod" for it under "hosts" in ${home.config}`;
    throw refusal(`${name} needs an image that has sh, git and your agent. ${advice}`);
  }
  const template = pod && resolve(home.folder, pod.replace(/^~(?=\/)/, homedir()));
  return { kind: "kubernetes", context, namespace, image: ownImage ?? image, pod: template, ...rest };
}

function refusal(text: string): RoostError {
  return new RoostError("bad_request", text);
}
