/** Reads a repository's issues. */
import { RoostError } from "../protocol/errors.ts";
import type { Forge } from "../protocol/pull.ts";
import { excerpt } from "../protocol/text.ts";
import { allOf, type GhPlace, graphql, type Page, PAGE_INFO, PAGE_MAX, REPOSITORY } from "./gh.ts";

/** Bodies make an answer large, and GitHub ends a query after ten seconds. */
const ISSUES_AT_ONCE = 50;

export interface IssueLink {
  number: number;
  url: string;
  state: "OPEN" | "CLOSED";
}

export interface Issue extends IssueLink {
  title: string;
  body: string;
  stateReason: string | null;
  updatedAt: string;
  author: { __typename: string; login: string } | null;
  viewerDidAuthor: boolean;
  labels: { nodes: { name: string }[] };
  blockedBy: { nodes: (IssueLink | null)[] };
  parent: IssueLink | null;
  reopenings: { nodes: ({ createdAt: string } | null)[] };
  /** The pull requests that say that they close it. Only an issue that was read by its number has them. */
  closers?: { nodes: ({ url: string; state: string } | null)[] };
}

// An issue can have no more labels or blockers than one page holds.
const ISSUE = `fragment Fields on Issue {
  number url state title body stateReason updatedAt author { __typename login } viewerDidAuthor
  labels(first: ${PAGE_MAX}) { nodes { name } } blockedBy(first: ${PAGE_MAX}) { nodes { number url state } }
  parent { number url state }
  reopenings: timelineItems(itemTypes: [REOPENED_EVENT], last: 1) { nodes { ... on ReopenedEvent { createdAt } } }
}`;

/** The open issues that have all of `labels`, oldest first. */
export async function openIssues(place: GhPlace, forge: Forge, labels: string[]): Promise<Issue[]> {
  const names = await Promise.all(labels.map((label) => labelNamed(place, forge, label)));
  const query = `query Issues($owner: String!, $name: String!, $labels: [String!], $after: String) { ${REPOSITORY} {
    issues(states: OPEN, labels: $labels, orderBy: {field: CREATED_AT, direction: ASC}, first: ${ISSUES_AT_ONCE}, after: $after) {
      ${PAGE_INFO} nodes { ...Fields } } } } ${ISSUE}`;
  // Given several labels, GitHub lists the issues that have any one of them.
  const filter = names.length > 0 && { labels: names.slice(0, 1) };
  const page = async (after?: string): Promise<Page<Issue>> =>
    (await graphql<{ repository: { issues: Page<Issue> } }>(place, forge, query, { ...filter, after })).repository
      .issues;
  const issues = await allOf(await page(), page);
  return issues.filter(({ labels }) => names.every((name) => labels.nodes.some((label) => label.name === name)));
}

/** One that is gone, or is a pull request, is left out. */
export async function issuesNumbered(place: GhPlace, forge: Forge, numbers: number[]): Promise<Issue[]> {
  const issues: Issue[] = [];
  const closers =
    `closers: closedByPullRequestsReferences(first: ${PAGE_MAX}, includeClosedPrs: true) { nodes { url state } }`;
  for (const rest = [...numbers]; rest.length > 0;) {
    const fields = rest.splice(0, ISSUES_AT_ONCE).map((number) =>
      `i${number}: issue(number: ${number}) { ...Fields ${closers} }`
    );
    const query = `query Numbered($owner: String!, $name: String!) { ${REPOSITORY} { ${fields.join(" ")} } } ${ISSUE}`;
    const { repository } = await graphql<{ repository: Record<string, Issue | null> }>(place, forge, query);
    issues.push(...Object.values(repository).filter((issue) => issue !== null));
  }
  return issues;
}

/** The label as the repository spells it. A mistyped one would otherwise look like a label without issues. */
async function labelNamed(place: GhPlace, forge: Forge, label: string): Promise<string> {
  const query =
    `query Label($owner: String!, $name: String!, $label: String!) { ${REPOSITORY} { label(name: $label) { name } } }`;
  const { repository } = await graphql<{ repository: { label: { name: string } | null } }>(place, forge, query, {
    label,
  });
  if (repository.label) return repository.label.name;
  throw new RoostError("not_found", `${forge.owner}/${forge.name} has no label "${excerpt(label, 60)}"`);
}
