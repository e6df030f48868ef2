/** Makes a plan of the repository's issues as GitHub has them now. */
import type { Client } from "../../client/client.ts";
import { findForge, Writers } from "../../github/forge.ts";
import type { GhPlace } from "../../github/gh.ts";
import { type Issue, type IssueLink, issuesNumbered, openIssues } from "../../github/issues.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import type { PlanNotice } from "../../protocol/plan.ts";
import type { Forge } from "../../protocol/pull.ts";
import { blockersInBody, readGithub } from "./json/read_github.ts";
import { JsonRecord } from "./json/record.ts";
import type { LoadedPlan } from "./load_plan.ts";
import { located } from "./locate.ts";
import { checkItemCount, tidyLine } from "./plan.ts";
import { checked } from "./read_plan.ts";

/** GraphQL's integers have 32 bits. */
const NUMBER_MAX = 2 ** 31 - 1;

/** The open issues that have all of `labels`, and those that the board has yet to finish, whatever became of them. */
export async function loadIssues(client: Client, board: string | undefined, labels: string[]): Promise<LoadedPlan> {
  const place = { cwd: process.cwd(), env: currentEnvironment() };
  const { forge, mayWrite } = await findForge(place);
  const shown = `${forge.owner}/${forge.name}`;
  const { numbers } = await client.call("task.issues", { board, repository: shown.toLowerCase() });
  const open = await openIssues(place, forge, labels);
  const onBoard = new Set(numbers);
  const unlisted = onBoard.difference(new Set(open.map(({ number }) => number)));
  const issues = [...open, ...await issuesNumbered(place, forge, [...unlisted])];
  checkItemCount(issues.length);

  const outsiders = await outsidersAmong(place, forge, mayWrite, issues);
  const blockers = await blockersOf(place, forge, issues, outsiders);
  const waiting = waitingOutside(issues, blockers, onBoard);
  const taken = issues.filter((issue) => !waiting.has(issue));
  const files = taken.map(({ number }) => `#${number}`);
  const records = taken.map((issue, position) => {
    const title = tidyLine(issue.title) || `Issue ${issue.number}`;
    return new JsonRecord({ ...issue, title, blockedBy: blockers.get(issue) }, position + 1);
  });
  const plan = await located({ shown, files }, () => checked(readGithub(records, { readsBodies: false })));
  for (const item of plan.items) {
    const issue = taken[item.line - 1]!;
    if (issue.state === "CLOSED") {
      item.closedBy = issue.closers?.nodes.flatMap((pull) => pull?.state === "MERGED" ? pull.url : []) ?? [];
    } else item.reopenedAt = Date.parse(issue.reopenings.nodes[0]?.createdAt ?? "") || undefined;
    if (outsiders.has(issue)) item.needsApproval = true;
  }
  const remark = (number: number, text: string): PlanNotice => ({ line: files.push(`#${number}`), text });
  const remarks = [
    ...[...waiting].map(([{ number }, { url }]) =>
      remark(number, `Left out until its blocker ${url} is closed or imported`)
    ),
    ...[...unlisted.difference(new Set(issues.map(({ number }) => number)))]
      .map((number) => remark(number, "The issue was deleted or moved, and its task stays as it is")),
  ];
  return { plan: { ...plan, files }, shown, remarks };
}

/** Only a user who can write may ask who else can, so any other user trusts nobody's issues but their own. */
async function outsidersAmong(place: GhPlace, forge: Forge, mayWrite: boolean, issues: Issue[]): Promise<Set<Issue>> {
  const others = issues.filter(({ viewerDidAuthor }) => !viewerDidAuthor);
  const loginOf = ({ author }: Issue): string | undefined => author?.__typename === "User" ? author.login : undefined;
  const writers = await new Writers(forge).among(
    place,
    mayWrite ? others.flatMap((issue) => loginOf(issue) ?? []) : [],
  );
  return new Set(others.filter((issue) => !writers.has(loginOf(issue) ?? "")));
}

/** An outsider's body links nothing, since a loop in it would stop every import. */
async function blockersOf(
  place: GhPlace,
  forge: Forge,
  issues: Issue[],
  outsiders: Set<Issue>,
): Promise<Map<Issue, IssueLink[]>> {
  const named = new Map(issues.map((issue) => [issue, outsiders.has(issue) ? [] : blockersInBody(issue.body)]));
  const byNumber = new Map(issues.map((issue) => [issue.number, issue]));
  const unread = new Set([...named.values()].flat().filter((number) => number <= NUMBER_MAX)).difference(byNumber);
  for (const issue of await issuesNumbered(place, forge, [...unread])) byNumber.set(issue.number, issue);
  return new Map(issues.map((issue) => {
    const links = [...issue.blockedBy.nodes, ...named.get(issue)!.map((number) => byNumber.get(number))];
    return [issue, links.flatMap((link) => link ? { number: link.number, url: link.url, state: link.state } : [])];
  }));
}

/** The new issues that wait on an open one which the board will not have, each with that blocker. */
function waitingOutside(
  issues: Issue[],
  blockers: Map<Issue, IssueLink[]>,
  onBoard: Set<number>,
): Map<Issue, IssueLink> {
  const links = issues.filter(({ number }) => !onBoard.has(number))
    .flatMap((issue) => blockers.get(issue)!.filter(({ state }) => state === "OPEN").map((link) => ({ issue, link })));
  const byBlocker = Map.groupBy(links, ({ link }) => link.url);
  const waiting = new Map<Issue, IssueLink>();
  const absent = new Set(byBlocker.keys()).difference(new Set(issues.map(({ url }) => url)));
  for (const url of absent) {
    for (const { issue, link } of byBlocker.get(url) ?? []) {
      if (!waiting.has(issue)) waiting.set(issue, link);
      absent.add(issue.url);
    }
  }
  return waiting;
}
