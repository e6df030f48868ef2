import project from "../../deno.json" with { type: "json" };

export const VERSION: string = project.version;

/** Grows when a client and a daemon of different releases could misread each other. */
export const PROTOCOL = 1;

/** What a client of any protocol must be able to do, to get out of a mismatch. */
export const VERSIONLESS_OPS: ReadonlySet<string> = new Set(["ping", "shutdown"]);

/** What to tell a user whose client and daemon speak different protocols. */
export function mismatchMessage(client: unknown, daemon: unknown): string {
  return `This client speaks protocol ${Number(client)} but the running daemon speaks protocol ${Number(daemon)}. ` +
    "Run `roost shutdown --keep-sessions`, then try again";
}
