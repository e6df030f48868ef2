/** Reads what people and checks have said about a pull request. */
import type { Forge } from "../protocol/pull.ts";
import { plainText } from "../protocol/text.ts";
import { allOf, type GhPlace, GitHubError, graphql, type Page, PAGE_INFO, PAGE_MAX, REPOSITORY, runGh } from "./gh.ts";

const LOG_READ_BYTES = 256 * 1024;
const LOG_KEPT_CHARS = 6000;
const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"];
const HALTED = ["CANCELLED", "ACTION_REQUIRED", "STALE"];

export interface Remark {
  id: string;
  /** Null for a bot, which may have the same name as a user, and for a deleted account. */
  author: string | null;
  at: number;
  /** Such as `src/a.ts:12` or `src/a.ts:12-14`, for a comment on lines. */
  place?: string;
  requestsChanges?: boolean;
  body: string;
}

export interface FailedCheck {
  id: string;
  name: string;
  /** What the check itself says of its failure. */
  summary: string;
  /** The id of its job, if it is one of GitHub Actions. */
  job?: number;
}

export interface Feedback {
  remarks: Remark[];
  failed: FailedCheck[];
  /** The names of the checks that have ended with no result, such as cancelled ones. */
  halted: string[];
  /** Whether a check is still running, or GitHub has yet to show those of the commit. */
  isPending: boolean;
}

interface Comment {
  id: string;
  author: { __typename: string; login: string } | null;
  body: string;
  state?: string;
  publishedAt: string | null;
  isMinimized: boolean;
}
interface Thread {
  isResolved: boolean;
  path: string;
  line: number | null;
  startLine: number | null;
  originalLine: number | null;
  originalStartLine: number | null;
  comments: { nodes: Comment[] };
}
/** A check run or a commit status. */
interface Context {
  id: string;
  name: string;
  verdict?: string | null;
  state?: string;
  databaseId?: number;
  checkSuite?: {
    id: string;
    app: { slug: string } | null;
    workflowRun: { event: string; workflow: { id: string } } | null;
  };
  title?: string | null;
  summary?: string | null;
  text?: string | null;
}
interface Lists {
  reviews: Page<Comment>;
  comments: Page<Comment>;
  reviewThreads: Page<Thread>;
  commits: { nodes: { commit: { oid: string; statusCheckRollup: { contexts: Page<Context> } | null } }[] };
}

const COMMENT = "id author { __typename login } body publishedAt isMinimized";
const paged = (list: string, fields: string): string =>
  `${list}(first: ${PAGE_MAX}, after: $after) { ${PAGE_INFO} nodes { ${fields} } }`;
const CONTEXT = `... on CheckRun { id name verdict: conclusion databaseId title summary text
    checkSuite { id app { slug } workflowRun { event workflow { id } } } }
  ... on StatusContext { id name: context state summary: description }`;
const LISTS: Record<keyof Lists, string> = {
  reviews: paged("reviews", `${COMMENT} state`),
  comments: paged("comments", COMMENT),
  reviewThreads: paged(
    "reviewThreads",
    `isResolved path line startLine originalLine originalStartLine
    comments(last: ${PAGE_MAX}) { nodes { ${COMMENT} state } }`,
  ),
  commits: `commits(last: 1) { nodes { commit { oid statusCheckRollup { ${paged("contexts", CONTEXT)} } } } }`,
};

/** Requested changes, comments in unresolved threads or on the whole, and the checks of the commit `head`. */
export async function readFeedback(place: GhPlace, forge: Forge, number: number, head: string): Promise<Feedback> {
  const read = async (fields: string, after: string | null): Promise<Lists> => {
    const query = `query Feedback($owner: String!, $name: String!, $number: Int!, $after: String) {
      ${REPOSITORY} { pullRequest(number: $number) { ${fields} } } }`;
    return (await graphql<{ repository: { pullRequest: Lists } }>(place, forge, query, { number, after })).repository
      .pullRequest;
  };
  const first = await read(Object.values(LISTS).join(" "), null);
  const whole = <Item>(list: keyof Lists, pick: (lists: Lists) => Page<Item>): Promise<Item[]> =>
    allOf(pick(first), async (after) => pick(await read(LISTS[list], after)));
  const reviews = await whole("reviews", ({ reviews }) => reviews);
  const comments = await whole("comments", ({ comments }) => comments);
  const threads = await whole("reviewThreads", ({ reviewThreads }) => reviewThreads);
  const runs = await whole(
    "commits",
    ({ commits: { nodes: [last] } }): Page<Context> =>
      last?.commit.oid === head && last.commit.statusCheckRollup?.contexts ||
      { nodes: [], pageInfo: { hasNextPage: false, endCursor: null } },
  );

  const approvedSince = (index: number): boolean =>
    reviews.slice(index).some(({ state, author }) =>
      state === "APPROVED" && author?.login === reviews[index]!.author?.login
    );
  const remarks = [
    ...reviews.flatMap((review, index) => {
      const requestsChanges = review.state === "CHANGES_REQUESTED";
      const counts = requestsChanges || (review.state === "COMMENTED" && review.body.trim() !== "");
      return counts && isShown(review) && !approvedSince(index) ? { ...remarkOf(review), requestsChanges } : [];
    }),
    ...threads.filter(({ isResolved }) => !isResolved).flatMap((thread) =>
      thread.comments.nodes.filter(isShown).map((comment) => ({ ...remarkOf(comment), place: placeOf(thread) }))
    ),
    ...comments.filter(isShown).map(remarkOf),
  ];
  const contexts = latestOf(runs);
  const halted = contexts.flatMap(({ name, verdict }) => HALTED.includes(verdict ?? "") ? name : []);
  const failed = contexts.filter(({ verdict, state }) => FAILED.includes(verdict ?? state ?? "")).map(failureOf);
  const isPending = first.commits.nodes[0]?.commit.oid !== head ||
    contexts.some(({ verdict, state }) => verdict === null || state === "PENDING" || state === "EXPECTED");
  return { remarks, failed, halted, isPending };
}

export function arePassed({ failed, halted, isPending }: Feedback): boolean {
  return failed.length + halted.length === 0 && !isPending;
}

/** The user also sees the drafts of their own unfinished review, and the comments that somebody has hidden. */
function isShown({ state, isMinimized }: Comment): boolean {
  return state !== "PENDING" && !isMinimized;
}

function placeOf({ path, line, startLine, originalLine, originalStartLine }: Thread): string {
  const lines = new Set((line ? [startLine, line] : [originalStartLine, originalLine]).filter(Boolean));
  return lines.size > 0 ? `${path}:${[...lines].join("-")}` : path;
}

/**
 * When a workflow runs again on a commit, as after an edit of the title, GitHub lists the checks of both runs. Jobs of
 * one run may share a name, and all of those count.
 */
function latestOf(contexts: Context[]): Context[] {
  const keyOf = ({ name, checkSuite: suite }: Context): string =>
    JSON.stringify([name, suite?.app?.slug, suite?.workflowRun]);
  return [...Map.groupBy(contexts, keyOf).values()].flatMap((alike) => {
    const last = alike.reduce((best, other) => (other.databaseId ?? 0) > (best.databaseId ?? 0) ? other : best);
    return alike.filter(({ checkSuite }) => checkSuite?.id === last.checkSuite?.id);
  });
}

function remarkOf({ id, author, body, publishedAt }: Comment): Remark {
  return { id, author: author?.__typename === "User" ? author.login : null, body, at: Date.parse(publishedAt ?? "") };
}

function failureOf({ id, name, title, summary, text, databaseId, checkSuite }: Context): FailedCheck {
  const job = checkSuite?.app?.slug === "github-actions" ? databaseId : undefined;
  return { id, name, summary: [title, summary, text].filter(Boolean).join("\n").slice(-LOG_KEPT_CHARS), job };
}

/**
 * The end of a job's log, up to its last error: the steps after that only clean up. Empty if GitHub has none.
 *
 * @throws {GitHubError}
 */
export async function readJobLog(place: GhPlace, { host, owner, name }: Forge, job: number): Promise<string> {
  const args = ["api", "--hostname", host, `repos/${owner}/${name}/actions/jobs/${job}/logs`];
  const read = (...flags: string[]): ReturnType<typeof runGh> =>
    runGh(place, [...args, ...flags], { tailBytes: LOG_READ_BYTES });
  let result = await read();
  // A newer gh prints colours only when asked, with a flag that an older one refuses.
  if (result.complaint.includes("--allow-escape-sequences")) result = await read("--allow-escape-sequences");
  if (!result.ok && /HTTP (404|410)/.test(result.complaint)) return "";
  if (!result.ok) throw new GitHubError(`GitHub: ${result.complaint.replace(/^gh: /, "")}`);
  const log = plainText(result.stdout).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
  const end = log.indexOf("\n", log.includes("##[error]") ? log.lastIndexOf("##[error]") : log.length);
  return log.slice(0, end < 0 ? undefined : end).slice(-LOG_KEPT_CHARS).toWellFormed();
}
