import { commandsOf, reviewersOf } from "../../protocol/gate.ts";
import { oneLine, quoted } from "../../protocol/text.ts";
import type { Attempt } from "./runner.ts";

/**
 * The attempt, with a brief that tells how its work is checked and what state the worker will find.
 *
 * @param changed The files that earlier work has changed in the checkout.
 */
export function withTerms(attempt: Attempt, news: string[] = [], changed: string[] = []): Attempt {
  const { job, job: { gate, work } } = attempt;
  const terms = [
    ...work
      ? [
        `You are in a git checkout of your own, on the branch ${work.checkout.branch}. Stay in it and on that branch, ` +
        `and do not push. roost commits what you leave, and merges it into ${oneLine(work.checkout.base)} once it is ` +
        "accepted. Ignored files are not merged.",
      ]
      : [],
    ...commandsOf(gate!).map((command) =>
      `When you finish, this command must pass${work ? ", in a clean checkout of your work" : ""}:\n${quoted(command)}`
    ),
    ...reviewersOf(gate!).length > 0
      ? ["A reviewer then reads your change and your summary, and may send it back."]
      : [],
    ...work ? ["Others work beside you. If you start a server, use one of the ten ports from $ROOST_PORT on."] : [],
    ...gate!.isConfined ? ["You are in a sandbox, and can write only here, to /tmp and to package caches."] : [],
  ];
  const earlierWork = changed.length === 0 ? [] : [
    "The checkout already holds earlier work on this task. Read it with git, and build on what is sound. It changes " +
    `files such as these:\n${quoted(changed.map(oneLine).join(", "))}`,
  ];
  const paragraphs = [...terms, ...earlierWork, ...news];
  if (paragraphs.length === 0) return attempt;
  const brief = `${[job.brief.trimEnd(), "## How the work is checked", ...paragraphs].join("\n\n")}\n`;
  return { ...attempt, job: { ...job, brief }, terms, news };
}
