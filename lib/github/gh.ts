/** Calls GitHub through the user's `gh`, which holds their login. roost never sees the token. */
import { spawn } from "node:child_process";
import { type Environment, withoutSession } from "../platform/environment.ts";
import { Tail } from "../platform/tail.ts";
import { errnoOf, RoostError } from "../protocol/errors.ts";
import type { Forge } from "../protocol/pull.ts";
import { excerpt } from "../protocol/text.ts";

const TIMEOUT_MS = 120_000;
const UNATTENDED = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_PAGER: "",
  NO_COLOR: "1",
  CLICOLOR_FORCE: "0",
  GH_FORCE_TTY: "",
  GH_DEBUG: "",
};
/** GitHub gives at most this many items of a list at once. */
export const PAGE_MAX = 100;

export const REPOSITORY = "repository(owner: $owner, name: $name)";

export interface GhPlace {
  cwd: string;
  env: Environment;
  signal?: AbortSignal;
}

/** `gh` or GitHub has failed or refused, and nothing is known to have changed. */
export class GitHubError extends RoostError {
  constructor(message: string) {
    super("unreachable", message);
  }

  get isRateLimit(): boolean {
    return /rate limit|HTTP 429/i.test(this.message);
  }
}

export interface GhResult {
  ok: boolean;
  stdout: string;
  /** On one line. */
  complaint: string;
}

/** @param tailBytes How much of the end of its output is kept. */
export function runGh(place: GhPlace, args: string[], { input = "", tailBytes = Infinity } = {}): Promise<GhResult> {
  const { cwd, signal } = place;
  const env = { ...withoutSession(place.env), ...UNATTENDED };
  const [stdout, stderr] = [new Tail(tailBytes), new Tail(4096)];
  return new Promise((resolve, reject) => {
    const child = spawn("gh", args, { cwd, env, signal, timeout: TIMEOUT_MS, detached: true });
    const missing = "gh is not installed. Get it from https://cli.github.com, then run: gh auth login";
    child.on("error", (error) => reject(errnoOf(error) === "ENOENT" ? new GitHubError(missing) : error));
    child.stdin?.on("error", () => {}).end(input);
    child.stdout?.on("data", (chunk) => stdout.add(chunk));
    child.stderr?.on("data", (chunk) => stderr.add(chunk));
    child.on(
      "close",
      (code) =>
        resolve({
          ok: code === 0,
          stdout: stdout.text(),
          complaint: excerpt(stderr.text(), 500) || "gh gave no answer",
        }),
    );
  });
}

/**
 * Runs a query, with `$owner` and `$name` among its variables. What no longer exists is null in the answer.
 *
 * @throws {GitHubError}
 */
export async function graphql<Data>(
  place: GhPlace,
  forge: Forge,
  query: string,
  variables: object = {},
): Promise<Data> {
  const { host, owner, name } = forge;
  const input = JSON.stringify({ query, variables: { ...query.includes("$owner") && { owner, name }, ...variables } });
  const { ok, stdout, complaint } = await runGh(place, ["api", "graphql", "--hostname", host, "--input", "-"], {
    input,
  });
  const answer: { data?: Data & { repository?: unknown }; errors?: { type?: string }[] } = stdout.startsWith("{")
    ? JSON.parse(stdout)
    : {};
  const lacksOnlyParts = answer.data?.repository && answer.errors?.every(({ type }) => type === "NOT_FOUND");
  if (answer.data && (ok || lacksOnlyParts)) return answer.data;
  throw new GitHubError(`GitHub: ${complaint.replace(/^gh: /, "")}`);
}

export interface Page<Item> {
  nodes: (Item | null)[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

/** The items of `first` and of every page after it. */
export async function allOf<Item>(first: Page<Item>, next: (after: string) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = first;; page = await next(page.pageInfo.endCursor!)) {
    items.push(...page.nodes.filter((node) => node !== null));
    if (!page.pageInfo.hasNextPage) return items;
  }
}
