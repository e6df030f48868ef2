import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../../protocol/errors.ts";
import type { TaskDiff } from "../../../../../protocol/ops/gate.ts";
import type { TaskDetails } from "../../../../../protocol/ops/tasks.ts";
import { plainText } from "../../../../../protocol/text.ts";
import { cutNote, whyItWaits } from "../../../../text/patch_text.ts";
import { isWide, useQuery } from "../../model/hooks.ts";
import { addressOf } from "../../model/inbox_items.ts";
import { link, model } from "../../model/model.ts";
import { amend, to } from "../../model/route.ts";
import { useStored } from "../../model/storage.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Callout, Empty, Pending, Section } from "../../parts/pieces.tsx";
import { CommentView } from "./comment.tsx";
import { straysOf, useDraft } from "./draft.ts";
import { FileList, FileView, showFile, Stat } from "./files.tsx";
import { Findings } from "./findings.tsx";
import { type FileChange, filesOf, shownPath } from "./patch.ts";
import { VerdictBar } from "./verdict_bar.tsx";

/** The feed does not tell of each file that a running attempt writes. */
const LIVE_DIFF_MS = 4000;

/** Where a task that is not in review stands, and the way on to whatever waits next. */
function Standing({ task, commit, base }: TaskDiff): VNode {
  const next = model.inbox?.items.find((item) => item.task !== task.id || item.kind !== "review");
  const [tone, text] = task.phase === "done"
    ? ["done", commit ? `Merged into \`${base}\` as \`${commit.slice(0, 7)}\`.` : "It is done."]
    : task.phase === "claimed"
    ? [
      "claimed",
      commit ? "This change is being checked." : "It is being worked on. This is its checkout as it stands.",
    ]
    : task.state === "open"
    ? ["ready", "It waits for a worker. This is the work so far."]
    : ["failed", `It ${task.phase === "failed" ? "has failed" : "was dropped"}. This is the work that it left.`];
  return (
    <Callout tone={tone} text={text}>
      {next && <LinkButton href={addressOf(next)}>Next in the inbox</LinkButton>}
    </Callout>
  );
}

function readFiles(diff: TaskDiff | undefined): { files: FileChange[]; failure?: string } {
  try {
    return { files: diff ? filesOf(diff.patch, diff.truncated) : [] };
  } catch (error) {
    return {
      files: [],
      failure: `The patch cannot be read: ${messageOf(error)}. Try \`roost task diff ${diff!.task.id}\``,
    };
  }
}

export function Review({ details, params }: { details: TaskDetails; params: URLSearchParams }): VNode {
  const { task } = details;
  const { id } = task;
  const wantsSince = params.has("since");
  const answer = useQuery(
    async () => {
      const whole = await link.call("task.diff", { id });
      const hasSince = wantsSince && whole.sentBack !== null && whole.task.phase === "review";
      return { whole, since: hasSince ? await link.call("task.diff", { id, since: true }) : undefined };
    },
    (news) => news.task === id,
    [wantsSince],
  );
  const latest = answer.value?.whole;
  const isLive = task.phase === "claimed" && latest?.commit === null;
  useEffect(() => {
    const timer = isLive ? setInterval(() => document.hidden || answer.refresh(), LIVE_DIFF_MS) : undefined;
    return () => clearInterval(timer);
  }, [isLive]);
  // Nor does it tell of a commit that the user has made in the checkout, which they do in another window.
  useEffect(() => {
    const refresh = (): unknown => answer.refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, []);

  // A change that is under review stays on screen until the user decides on it, or asks for the newer one.
  const pinned = useRef<typeof answer.value>(undefined);
  const [decidedRev, setDecidedRev] = useState(-1);
  const isOpen = latest?.task.phase === "review" && latest.commit !== null && latest.task.rev > decidedRev;
  const isStale = pinned.current !== undefined && latest !== undefined && latest.task.phase !== "done" &&
    latest.commit !== pinned.current.whole.commit;
  if (!isStale && latest) pinned.current = isOpen ? answer.value : undefined;
  const shown = pinned.current ?? answer.value;
  const diff = shown?.since ?? shown?.whole;

  const draft = useDraft(task, diff?.commit ?? undefined);
  const [prefersSplit, setPrefersSplit] = useStored("split", false);
  const { files, failure } = useMemo(() => readFiles(diff), [diff?.patch]);
  const latestFiles = useMemo(() => latest?.patch === diff?.patch ? files : readFiles(latest).files, [
    files,
    latest?.patch,
  ]);
  useEffect(() => showFile(files, params.get("file")), [files.length > 0]);
  if (!diff || !latest) {
    if (!answer.error || details.checkout || details.host || details.commit) return <Pending {...answer} />;
    return (
      <Empty
        icon="review"
        title="No change to show"
        text="Once a worker takes this task in a checkout, its change is shown here as it grows."
      />
    );
  }

  const strays = straysOf(draft.comments, files);
  const canComment = pinned.current !== undefined;
  const remarks = diff.review?.commit === diff.commit ? diff.review.comments : [];
  const terms = { isSplit: prefersSplit && isWide(), draft: canComment ? draft : undefined, remarks };
  const sum = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  const showLatest = (): void => {
    pinned.current = undefined;
    model.redraw();
  };
  const onDecided = (): void => {
    setDecidedRev(latest.task.rev);
    showLatest();
  };
  return (
    <>
      <div class="review-sides">
        <aside class="stack" aria-label="About the change">
          <Findings {...diff} />
          {files.length > 1 && <FileList files={files} draft={draft} />}
        </aside>
        <div class="stack">
          {diff.task.phase !== "review" && <Standing {...diff} />}
          {whyItWaits(diff) && <Callout text={plainText(whyItWaits(diff))} />}
          {failure && <Callout tone="failed" text={failure} />}
          <div class="actions diff-tools">
            <p class="grows soft">
              {shown!.since ? <>Against what was sent back</> : (
                <>
                  Against <code>{diff.base}</code>
                </>
              )} <Stat added={sum("added")} removed={sum("removed")} />
            </p>
            {canComment && shown!.whole.sentBack && (
              <Button
                isPressed={shown!.since !== undefined}
                isDisabled={isStale}
                run={() => amend({ since: wantsSince ? undefined : 1 })}
              >
                Since sent back
              </Button>
            )}
            {isWide() && (
              <Button hotkey="s" isPressed={prefersSplit} repeats run={() => setPrefersSplit(!prefersSplit)}>
                Side by side
              </Button>
            )}
          </div>
          {canComment && strays.length > 0 && (
            <Section title="Your comments on lines that are not shown">
              {strays.map((comment) => (
                <div key={comment.anchor} class="file">
                  <p class="skipped">
                    {shownPath(comment.file)}:{comment.line} <code>{comment.code}</code>
                  </p>
                  <CommentView comment={comment} draft={draft} />
                </div>
              ))}
            </Section>
          )}
          {files.map((file, index) => (
            <FileView key={`${file.path} ${file.notes[0]}`} file={file} index={index} {...terms} />
          ))}
          {files.length === 0 && !failure && (
            <Empty icon="review" title="No file has changed" text="The log tells what the worker did.">
              <LinkButton href={to(`task/${id}/log`)}>Read the log</LinkButton>
            </Empty>
          )}
          {diff.truncated && <Callout text={cutNote(diff)} />}
        </div>
      </div>
      {canComment && (
        <div class="dock">
          {isStale && (
            <Callout text={`The task has moved on since the commit \`${diff.commit!.slice(0, 7)}\` that is shown.`}>
              <Button run={showLatest}>Show the latest</Button>
            </Callout>
          )}
          {isOpen && (
            <VerdictBar
              diff={diff}
              hasPull={details.pr !== null}
              draft={draft}
              latest={latest.commit!}
              strays={straysOf(draft.comments.filter(({ commit }) => commit !== latest.commit), latestFiles)}
              onDecided={onDecided}
              onRefused={answer.refresh}
            />
          )}
        </div>
      )}
    </>
  );
}
