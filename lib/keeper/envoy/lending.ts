/** The user's repository as a host meets it: the base and one task's work go out, and that task's work comes back. */
import type { Duplex } from "node:stream";
import { readLender, requireBase } from "../../git/lender.ts";
import { depthOf, digestOf, furnishingsOf, presentOf, tagsIn } from "../../git/mirror.ts";
import { withPack } from "../../git/packs.ts";
import { refOf } from "../../git/repository.ts";
import type { GitPlace } from "../../git/run_git.ts";
import { readTaskRefs, type RefChanges, TASK_REF_NAMES, type TaskRefs, writeTaskRefs } from "../../git/task_refs.ts";
import { linkClosed, writeHead } from "../link/multiplexer.ts";
import type { Loan, LoanRequest } from "../link/procedures.ts";
import type { Holdings } from "./holdings.ts";

/** Answers a `lend` stream with the base, and with a task's refs or with one commit to check or to merge. */
export async function lend(
  stream: Duplex,
  place: GitPlace,
  { haves, furnished, depth }: LoanRequest,
  { base, branch, commit }: { base: string; branch?: string; commit?: string },
  holdings?: Holdings,
): Promise<void> {
  const [lender, { checkedOutIn: _, ...taskRefs }, present] = await Promise.all([
    readLender(place, base),
    branch ? readTaskRefs(place, branch) : {} as TaskRefs,
    presentOf(place, haves),
  ]);
  const baseTip = requireBase(lender, base);
  const furnishings = furnishingsOf(lender);
  const isFurnished = digestOf(furnishings) === furnished;
  const shared = depthOf(furnishings) === depth ? present : [];
  const refs: Loan["refs"] = [[refOf(base), baseTip], ...isFurnished ? [] : await tagsIn(place, baseTip)];
  const own = [...Object.values(taskRefs), ...commit ? [commit] : []];
  holdings?.add([baseTip, ...own]);
  const wants = [...refs.map(([, id]) => id), ...own].filter((id) => !shared.includes(id));
  const hasPack = wants.length > 0;
  writeHead(
    stream,
    { refs, taskRefs, hasPack, ...!isFurnished && { furnishings } } satisfies Loan,
  );
  stream.resume();
  if (!hasPack) return void stream.end();
  await withPack(place, [...wants, ...shared.map((id) => `^${id}`)], (pack) =>
    new Promise((resolve, reject) => {
      if (stream.destroyed) return reject(linkClosed());
      pack.on("end", resolve).pipe(stream).on("close", () => reject(linkClosed()));
    }), { flags: ["--thin"] });
}

/** It can be repeated, as it is when its answer is lost. Gives the refs as they then are. */
export async function writeRefsFor(
  place: GitPlace,
  branch: string,
  known: TaskRefs,
  changes: RefChanges,
  holdings: Holdings,
): Promise<TaskRefs> {
  const now = await readTaskRefs(place, branch);
  await holdings.require(Object.values(changes).filter((id) => id !== null));
  // The branch moves only from where the host has seen it, and never from under the user's own checkout.
  const staysPut = now.checkedOutIn !== undefined || (now.branch !== known.branch && now.branch !== changes.branch);
  const { branch: _, shown: __, ...hidden } = changes;
  const made = staysPut && "branch" in changes ? hidden : changes;
  await writeTaskRefs(place, branch, now, made);
  const after = { ...now, ...made };
  return Object.fromEntries(TASK_REF_NAMES.flatMap((name) => after[name] ? [[name, after[name]]] : []));
}
