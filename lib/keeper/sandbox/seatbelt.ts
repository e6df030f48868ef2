import { realPathOf } from "../../platform/home.ts";
import type { Rule } from "./layout.ts";

/** macOS cannot give a process its own view of a folder, so a private one is simply writable. */
const OPERATIONS: Record<Rule["access"], string[]> = {
  read: ["allow file-read*", "deny file-write*"],
  write: ["allow file-read* file-write*"],
  private: ["allow file-read* file-write*"],
  hide: ["deny file-read* file-write*"],
};

const quote = (path: string): string => `"${path.replace(/[\\"]/g, "\\$&")}"`;

/** The arguments with which `sandbox-exec` enforces `rules`. In its profiles, the last rule that matches holds. */
export function seatbeltArguments(rules: Rule[]): string[] {
  const inOrder = rules.map(({ path, access }) => ({ path: realPathOf(path), access })).sort((a, b) =>
    a.path.length - b.path.length
  );
  const profile = [
    ...["version 1", "allow default", "deny file-write*", 'allow file-write* (subpath "/dev")'],
    ...inOrder.flatMap(({ path, access }) =>
      OPERATIONS[access].map((operation) => `${operation} (subpath ${quote(path)})`)
    ),
    // A checkout lies inside roost's home, and the way to it must stay open.
    "allow file-read-metadata",
    "deny network-outbound (remote unix-socket)",
    ...inOrder.filter(({ access }) => access === "write").map(({ path }) =>
      `allow network-outbound (remote unix-socket (subpath ${quote(path)}))`
    ),
    'allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder"))',
    ...["deny process-info* signal", "allow process-info* signal (target same-sandbox)", "allow process-info-listpids"],
    // Each of these has another process act for the caller, outside the sandbox.
    "deny appleevent-send lsopen job-creation",
  ];
  return ["-p", profile.map((rule) => `(${rule})`).join("\n")];
}
