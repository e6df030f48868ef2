/** Reads what people and checks have said about a pull request. */
import type { Forge } from "../protocol/pull.ts";
import { plainText } from "../protocol/text.ts";
import { allOf, type GhPlace, graphql, type Page, PAGE_INFO, PAGE_MAX, runGh } from "./gh.ts";

const LOG_READ_BYTES = 256 * 1024;
const LOG_KEPT_CHARS = 6000;
const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"];

export interface Remark {
  id: string;
  /** Null for a bot, which may have the same name as a user, and for a deleted account. */
  author: string | null;
  at: number;
  /** Such as `src/a.ts:12`, for a comment on a line. */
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
  /** Whether a check is still running. */
  isPending: boolean;
}

interface Comment {
  id: string;
  author: { __typename: string; login: string } | null;
  body: string;
  state?: string;
  publishedAt: string | null;
}
interface Thread {
  isResolved: boolean;
  path: string;
  line: number | null;
  originalLine: number | null;
  comments: { nodes: Comment[] };
}
/** A check run or a commit status. */
interface Context {
  id: string;
  name: string;
  verdict?: string | null;
  state?: string;
  databaseId?: number;
  checkSuite?: { app: { slug: string } | null };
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

const COMMENT = "id author { __typename login } body publishedAt";
const paged = (list: string, fields: string): string =>
  `${list}(first: ${PAGE_MAX}, after: $after) { ${PAGE_INFO} nodes { ${fields} } }`;
const CONTEXT =
  `... on CheckRun { id name verdict: conclusion databaseId checkSuite { app { slug } } title summary text }
  ... on StatusContext { id name: context state summary: description }`;
const LISTS: Record<keyof Lists, string> = {
  reviews: paged("reviews", `${COMMENT} state`),
  comments: paged("comments", COMMENT),
  reviewThreads: paged(
    "reviewThreads",
    `isResolved path line originalLine comments(last: ${PAGE_MAX}) { nodes { ${COMMENT} state } }`,
  ),
  commits: `commits(last: 1) { nodes { commit { oid statusCheckRollup { ${paged("contexts", CONTEXT)} } } } }`,
};

/** Requested changes, comments in unresolved threads or on the whole, and the checks of the commit `head`. */
export async function readFeedback(place: GhPlace, forge: Forge, number: number, head: string): Promise<Feedback> {
  const read = async (fields: string, after: string | null): Promise<Lists> => {
    const query = `query Feedback($owner: String!, $name: String!, $number: Int!, $after: String) {
      repository(owner: $owner, name: $name) { pullRequest(number: $number) { ${fields} } } }`;
    return (await graphql<{ repository: { pullRequest: Lists } }>(place, forge, query, { number, after })).repository
      .pullRequest;
  };
  const first = await read(Object.values(LISTS).join(" "), null);
  const whole = <Item>(list: keyof Lists, pick: (lists: Lists) => Page<Item>): Promise<Item[]> =>
    allOf(pick(first), async (after) => pick(await read(LISTS[list], after)));
  const reviews = await whole("reviews", ({ reviews }) => reviews);
  const comments = await whole("comments", ({ comments }) => comments);
  const threads = await whole("reviewThreads", ({ reviewThreads }) => reviewThreads);
  const contexts = await whole(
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
      return counts && !approvedSince(index) ? { ...remarkOf(review), requestsChanges } : [];
    }),
    ...threads.filter(({ isResolved }) => !isResolved).flatMap(({ path, line, originalLine, comments }) => {
      const place = [path, line ?? originalLine].filter(Boolean).join(":");
      // The user sees the drafts of their own unfinished review.
      return comments.nodes.filter(({ state }) => state !== "PENDING").map((comment) => ({
        ...remarkOf(comment),
        place,
      }));
    }),
    ...comments.map(remarkOf),
  ];
  const failed = contexts.filter(({ verdict, state }) => FAILED.includes(verdict ?? state ?? "")).map(failureOf);
  const isPending = contexts.some(({ verdict, state }) =>
    verdict === null || state === "PENDING" || state === "EXPECTED"
  );
  return { remarks, failed, isPending };
}

function remarkOf({ id, author, body, publishedAt }: Comment): Remark {
  return { id, author: author?.__typename === "User" ? author.login : null, body, at: Date.parse(publishedAt ?? "") };
}

function failureOf({ id, name, title, summary, text, databaseId, checkSuite }: Context): FailedCheck {
  const job = checkSuite?.app?.slug === "github-actions" ? databaseId : undefined;
  return { id, name, summary: [title, summary, text].filter(Boolean).join("\n").slice(-LOG_KEPT_CHARS), job };
}

/** The end of a job's log, up to its last error: the steps after that only clean up. Empty if it cannot be had. */
export async function readJobLog(place: GhPlace, { host, owner, name }: Forge, job: number): Promise<string> {
  const args = ["api", "--hostname", host, `repos/${owner}/${name}/actions/jobs/${job}/logs`];
  const read = (...flags: string[]): ReturnType<typeof runGh> =>
    runGh(place, [...args, ...flags], { tailBytes: LOG_READ_BYTES });
  let result = await read();
  // A newer gh prints colours only when asked, with a flag that an older one refuses.
  if (result.complaint.includes("--allow-escape-sequences")) result = await read("--allow-escape-sequences");
  if (!result.ok) return "";
  const log = plainText(result.stdout).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
  const end = log.indexOf("\n", log.includes("##[error]") ? log.lastIndexOf("##[error]") : log.length);
  return log.slice(0, end < 0 ? undefined : end).slice(-LOG_KEPT_CHARS).toWellFormed();
}
