import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { TaskDiff } from "../../../../../protocol/ops/gate.ts";
import { counted } from "../../../../../protocol/text.ts";
import { useAction } from "../../model/hooks.ts";
import { model } from "../../model/model.ts";
import { Button } from "../../parts/button.tsx";
import { openForm } from "../../parts/dialog.tsx";
import { callVerb } from "../task/verbs.ts";
import { type Draft, type DraftComment, lineCommentsOf } from "./draft.ts";

interface VerdictProps {
  diff: TaskDiff;
  draft: Draft;
  /** The task's commit as far as the page knows, which may be newer than the one that is shown. */
  latest: string;
  /** The comments whose lines the latest commit does not have. */
  strays: DraftComment[];
  hasPull: boolean;
  onDecided(): void;
  onRefused(): void;
}

/** The two ways to end a review, always in reach. */
export function VerdictBar({ diff, draft, latest, strays, hasPull, onDecided, onRefused }: VerdictProps): VNode {
  const { task: { id }, base, truncated } = diff;
  const commit = diff.commit!;
  const note = useRef<HTMLTextAreaElement>(null);
  const [isBusy, perform] = useAction();
  const comments = lineCommentsOf(draft.comments, strays);
  const decide = async (name: "back" | "merge", args: object): Promise<void> => {
    try {
      await callVerb(name, id, args);
    } catch (error) {
      // The refusal of an old commit is no news in the feed, and the user must be shown the new one.
      onRefused();
      throw error;
    }
    if (name === "back") draft.forgetSent();
    onDecided();
  };
  const sendBack = (event: Event): void => {
    event.preventDefault();
    const text = draft.note.trim();
    if (text || comments.length > 0) {
      perform(() => decide("back", { note: text || "See the comments on these lines.", comments, commit: latest }));
    } else {
      draft.edit(undefined);
      model.say("Say what should change, in a note or on a line of the diff", true);
      note.current!.focus();
    }
  };
  const askToMerge = (): void =>
    openForm({
      title: `Merge #${id}?`,
      intro: [
        `The commit \`${commit.slice(0, 7)}\` lands on \`${base}\`, once it has passed its checks there.`,
        hasPull && "It goes through its pull request, when GitHub allows that.",
        comments.length > 0 && `Your draft of ${counted(comments.length, "comment")} is not sent.`,
        truncated && "Only a part of the change was shown.",
      ].filter(Boolean).join(" "),
      verb: "Merge",
      look: "go",
      submit: () => decide("merge", { commit }),
    });
  return (
    <form class={draft.editing ? "verdict yields" : "verdict"} onSubmit={sendBack}>
      <textarea
        ref={note}
        rows={1}
        value={draft.note}
        aria-label="A note to send back"
        aria-keyshortcuts="r"
        placeholder="Choose a line to comment, or write a note…"
        onInput={({ currentTarget }) => draft.setNote(currentTarget.value)}
      />
      <Button look={comments.length > 0 || draft.note ? "primary" : undefined} icon="back" hotkey="b" isBusy={isBusy}>
        Send back{comments.length > 0 && ` ${counted(comments.length, "comment")}`}
      </Button>
      <Button
        look={comments.length > 0 || draft.note ? undefined : "go"}
        icon="merge"
        hotkey="m"
        isDisabled={commit !== latest}
        run={askToMerge}
      >
        Merge <code>{commit.slice(0, 7)}</code>
      </Button>
    </form>
  );
}
