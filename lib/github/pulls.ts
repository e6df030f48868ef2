/** Opens, looks at and merges pull requests. */
import type { Forge } from "../protocol/pull.ts";
import { type GhPlace, graphql, REPOSITORY } from "./gh.ts";

/** GitHub works out whether each can be merged while it answers, and ends a query after ten seconds. */
const GLANCES_AT_ONCE = 25;

/** What one cheap read tells of a pull request. Anything new on it changes one of these fields. */
export interface Glance {
  id: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  updatedAt: string;
  isDraft: boolean;
  headRefOid: string;
  baseRefName: string;
  mergeable: "MERGEABLE" | "CONFLICTING" | "UNKNOWN";
  mergeStateStatus: string;
  reviewDecision: "APPROVED" | "CHANGES_REQUESTED" | "REVIEW_REQUIRED" | null;
  isMergeQueueEnabled: boolean;
  isInMergeQueue: boolean;
  mergeCommit: { oid: string } | null;
  reviews: { totalCount: number };
  comments: { totalCount: number };
  commits: { nodes: { commit: { statusCheckRollup: { state: string; contexts: { totalCount: number } } | null } }[] };
}

const GLANCE = `fragment Glance on PullRequest {
  id state updatedAt isDraft headRefOid baseRefName mergeable mergeStateStatus reviewDecision
  isMergeQueueEnabled isInMergeQueue mergeCommit { oid } reviews { totalCount } comments { totalCount }
  commits(last: 1) { nodes { commit { statusCheckRollup { state contexts { totalCount } } } } }
}`;

/** By number. One that no longer exists is left out. */
export async function glanceAt(place: GhPlace, forge: Forge, numbers: number[]): Promise<Map<number, Glance>> {
  const glances = new Map<number, Glance>();
  for (const rest = [...numbers]; rest.length > 0;) {
    const some = rest.splice(0, GLANCES_AT_ONCE);
    const fields = some.map((number) => `p${number}: pullRequest(number: ${number}) { ...Glance }`).join(" ");
    const query = `query Glances($owner: String!, $name: String!) { ${REPOSITORY} { ${fields} } } ${GLANCE}`;
    const { repository } = await graphql<{ repository: Record<string, Glance | null> }>(place, forge, query);
    for (const number of some) if (repository[`p${number}`]) glances.set(number, repository[`p${number}`]!);
  }
  return glances;
}

/** The state of the last commit's checks together, or undefined if it has none. */
export function checksOf({ commits }: Glance): string | undefined {
  return commits.nodes[0]?.commit.statusCheckRollup?.state;
}

/**
 * Whether GitHub's rules and its reviews let it be merged. An administrator could merge it in other states too. The
 * checks are for a whole read to judge, since a glance counts the runs that later ones have replaced.
 *
 * @param alsoIn GitHub's state is `UNKNOWN` for a moment whenever the base has moved.
 */
export function allowsMerge(glance: Glance, alsoIn: string[] = []): boolean {
  const { isDraft, isInMergeQueue, mergeStateStatus, reviewDecision } = glance;
  const ifReplaced = checksOf(glance) === "FAILURE" ? ["UNSTABLE"] : [];
  return !isDraft && !isInMergeQueue && ["CLEAN", "HAS_HOOKS", ...ifReplaced, ...alsoIn].includes(mergeStateStatus) &&
    (reviewDecision ?? "APPROVED") === "APPROVED";
}

/** The pull request from `head`, in whatever state. It is opened if there has never been one. */
export async function ensurePull(
  place: GhPlace,
  forge: Forge,
  { head, base }: { head: string; base: string },
  describe: () => Promise<{ title: string; body: string }>,
): Promise<{ number: number; url: string }> {
  type Found = { number: number; url: string; isCrossRepository: boolean };
  const { repository } = await graphql<{ repository: { id: string; pullRequests: { nodes: Found[] } } }>(
    place,
    forge,
    `query PullFrom($owner: String!, $name: String!, $head: String!) {
      ${REPOSITORY} { id pullRequests(headRefName: $head, first: 100) { nodes { number url isCrossRepository } } } }`,
    { head },
  );
  // Anybody can give a branch of their fork the same name.
  const { number, url } = repository.pullRequests.nodes.find(({ isCrossRepository }) => !isCrossRepository) ??
    (await graphql<{ createPullRequest: { pullRequest: Found } }>(
      place,
      forge,
      "mutation Open($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { number url } } }",
      { input: { repositoryId: repository.id, headRefName: head, baseRefName: base, ...await describe() } },
    )).createPullRequest.pullRequest;
  return { number, url };
}

/**
 * Merges a pull request if its branch is still at `head`, as one commit where the repository allows that. Gives the
 * base's new commit, or undefined if GitHub's own merge queue has taken it.
 */
export async function mergePull(
  place: GhPlace,
  forge: Forge,
  { id, isMergeQueueEnabled }: Glance,
  { head, headline, body }: { head: string; headline: string; body: string },
): Promise<string | undefined> {
  const pinned = { pullRequestId: id, expectedHeadOid: head };
  if (isMergeQueueEnabled) {
    const query =
      "mutation Enqueue($input: EnqueuePullRequestInput!) { enqueuePullRequest(input: $input) { clientMutationId } }";
    return void await graphql(place, forge, query, { input: pinned });
  }
  const { repository: allowed } = await graphql<{ repository: Record<string, boolean> }>(
    place,
    forge,
    `query Methods($owner: String!, $name: String!) { ${REPOSITORY} { squashMergeAllowed mergeCommitAllowed } }`,
  );
  const mergeMethod = allowed.squashMergeAllowed ? "SQUASH" : allowed.mergeCommitAllowed ? "MERGE" : "REBASE";
  const message = mergeMethod !== "REBASE" && { commitHeadline: headline, commitBody: body };
  const { mergePullRequest } = await graphql<{ mergePullRequest: { pullRequest: Pick<Glance, "mergeCommit"> } }>(
    place,
    forge,
    "mutation Merge($input: MergePullRequestInput!) { mergePullRequest(input: $input) { pullRequest { mergeCommit { oid } } } }",
    { input: { ...pinned, mergeMethod, ...message } },
  );
  return mergePullRequest.pullRequest.mergeCommit?.oid;
}
