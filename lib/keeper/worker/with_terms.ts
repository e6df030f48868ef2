import { commandsOf } from "../../protocol/gate.ts";
import type { Job } from "../../protocol/launch.ts";
import { oneLine, quoted } from "../../protocol/text.ts";

/** The job, with a brief that tells how its work is checked and what state the worker will find. */
export function withTerms(job: Job, news: string[] = []): Job {
  const { gate, work } = job;
  const paragraphs = [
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
    ...work ? ["Others work beside you. If you start a server, use one of the ten ports from $ROOST_PORT on."] : [],
    ...gate!.isConfined ? ["You are in a sandbox, and can write only here, to /tmp and to package caches."] : [],
    ...news,
  ];
  if (paragraphs.length === 0) return job;
  return { ...job, brief: `${[job.brief.trimEnd(), "## How the work is checked", ...paragraphs].join("\n\n")}\n` };
}
