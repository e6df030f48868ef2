/**
 * The worker, the setup and the verify command. They need only `sh`, git and the POSIX tools, and write down what they
 * do in the journal that `journal.ts` reads.
 */
import type { TaskState } from "../../lib/protocol/shapes.ts";
import { stopAt } from "./moments.ts";

export interface Kind {
  /** What the worker does. It may find the checkout as an earlier attempt left it. */
  script: string;
  /** The states that the task may end in, if not `done`. */
  ends?: TaskState[];
  /** The cause for which the task may be sent back, fail or go to review. */
  setback?: RegExp;
}

/** By a task's title. */
export const KINDS = {
  edit: { script: "work" },
  commit: {
    script: `work; git add code; git commit -qm "Code of $run"; git add tests; git commit -qm "Tests of $run"
      put wrote code/$run-more`,
  },
  "stage-all": { script: `work; git add -fA; git commit -qm "All of $run"; git cat-file -e HEAD:local.conf` },
  stash: { script: "work; git stash -qu; git stash pop -q" },
  shelve: {
    script: `work; file=code/$id-shelved
      if is_first; then put aside $file; git stash push -qu -- $file
      elif git rev-parse -q --verify refs/stash && grep -q "Pop your stash"; then
        git stash pop -q; note wrote "$file:task $id in $file"
      fi`,
    setback: /^The worker left a stash/,
  },
  meddle: {
    script: `work; git stash pop || :; git stash clear; git branch -D keep || :; git tag -d v1 || :
      git branch theirs-$run; git tag theirs-$run; git config user.name Worker`,
  },
  untrack: { script: `work; if is_first; then note removed "old/$id:old $id"; git rm -q --cached old/$id; fi` },
  rename: {
    script: `work; if is_first; then
        note removed "old/$id:old $id"; git mv old/$id code/$id-moved; note wrote "code/$id-moved:old $id"
      fi`,
  },
  // The user moves the base first, perhaps by amending the very commit that the task stands on.
  rebase: {
    script: `work; git add -A; git commit -qm "Work of $run"
      if is_first; then
        await_user
        git pull -q --rebase "$ROOST_TASK_REPOSITORY" main || git rebase --abort
      else
        advice=$(sed -n 's/.*git rebase \\(--onto [0-9a-f]* [0-9a-f]*\\).*/\\1/p' | head -n 1)
        [ -z "$advice" ] || git rebase -q $advice
      fi`,
    setback: /^The branch has brought back/,
  },
  switch: { script: `git switch -qc side-$run; work; git add -A; git commit -qm "Work of $run"` },
  lock: { script: "work; git add -A; : > .git/index.lock; : > .git/HEAD.lock" },
  server: { script: "work; serve" },
  // The second attempt is on a newer base, so setup runs again between the two ignored files.
  ignored: {
    script: "work; mkdir -p cache; put aside cache/$run; if is_first; then await_user; status=4; fi",
    setback: /^exit code 4/,
  },
  "only-ignored": { script: "mkdir -p cache; put aside cache/$run", setback: /^The worker changed nothing/ },
  idle: { script: "echo You have hit your limit", setback: /^The worker changed nothing/ },
  // The command fails while the daemon is dead.
  "no-change": { script: "until roost task done $id --no-change; do sleep 0.05; done" },
  // Two of these conflict. The worker settles that by adding its line to the base's side.
  list: {
    script: `work; await_go
      if is_first; then echo "task $id" >> list; note wrote "list:task $id"
      elif grep -q '^<<<<<<<' list; then git show HEAD:list > list; echo "task $id" >> list
      fi`,
    setback: /^It conflicts with main in: list$/,
  },
  // Two of these take the same number, as migrations do. They merge cleanly and then fail together.
  number: {
    script: `await_go
      for file in numbers/*.$id; do if [ -e $file ]; then note removed "$file:task $id in $file"; rm $file; fi; done
      last=$(ls numbers | sort -n | tail -n 1); put wrote numbers/$((\${last%.*} + 1)).$id`,
    setback: /^It (fails|passes by itself, but not) when merged with main/,
  },
  // The user has an uncommitted edit to one of these two files.
  contest: {
    script: `work; if is_first; then
        note removed "old/$id:old $id"; put wrote old/$id; put wrote code/$id-contested
      fi`,
    setback: /^Uncommitted changes in .* are in the way/,
  },
  broken: {
    script: "work; put wrote code/$run-broken",
    ends: ["failed"],
    setback: /^(It fails when merged with main. )?The verify command failed/,
  },
  quit: {
    script: `work; git add code; git commit -qm "Half of $run"; status=3`,
    ends: ["failed"],
    setback: /^exit code 3/,
  },
  risky: {
    script: "work; put wrote code/$run.env",
    ends: ["dropped"],
    setback: /^It adds a file that may hold secrets/,
  },
  // The user drops this one while it is in the queue, unless it lands first.
  unwanted: { script: "work", ends: ["dropped", "done"] },
} as const satisfies Record<string, Kind>;

export type KindName = keyof typeof KINDS;

const FUNCTIONS = `
id=$ROOST_TASK_ID
note() { echo "$id $*" >> "$STAGE/journal"; }
serve() {
  $(command -v setsid || echo nohup) sleep 600 < /dev/null > /dev/null 2>&1 &
  note server $!
}`;

/** The files `busy` and `doomed` are explained at `Killer`. */
export const WORKER = `set -e
${FUNCTIONS}
: > "$STAGE/busy/$ROOST_SESSION"
while [ -e "$STAGE/doomed/$PPID" ]; do sleep 0.01; done
run=$id-$$ status=0 moments=$MOMENTS
unset MOMENTS
put() { echo "task $id in $2" > $2; note $1 "$2:task $id in $2"; }
work() { put wrote code/$run; put wrote tests/$run; }
is_first() { ! grep -q "^$id did " "$STAGE/journal"; }
await_user() { : > "$STAGE/asks/$id"; while [ -e "$STAGE/asks/$id" ]; do sleep 0.01; done; }
await_go() { note waits; until [ -e "$STAGE/go" ]; do sleep 0.01; done; }
case $ROOST_TASK_TITLE in
${Object.entries(KINDS).map(([name, { script }]) => `${name}) ${script} ;;`).join("\n")}
esac
note did $ROOST_TASK_TITLE
rm "$STAGE/busy/$ROOST_SESSION"
MOMENTS=$moments
${stopAt("working")}
exit $status`;

/** A check runs it too, in a checkout that is on no branch. */
export const SETUP = `${FUNCTIONS}
echo "the secret of setup" > local.conf
if [ $ROOST_TASK_TITLE = server ]; then serve; fi
if [ -e "$MOMENTS/setting-up" ] && git symbolic-ref -q HEAD; then ${stopAt("setting-up")}; fi`;

/** What every commit of the base must pass. */
export const RULE =
  `! { ls numbers | cut -d. -f1 | sort | uniq -d; grep '^[<=>]' list; ls code | grep broken; } | grep .`;

/** A pass is written down only if the files that passed are those of the tree. */
export const VERIFY = `${FUNCTIONS}
${stopAt("verifying")}
if [ $ROOST_TASK_TITLE = server ]; then serve; fi
${RULE} || exit 1
case $(git status --porcelain --ignored) in
  "" | "?? local.conf") note verified $(git rev-parse 'HEAD^{tree}') ;;
esac`;
