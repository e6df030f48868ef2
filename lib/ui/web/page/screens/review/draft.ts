/** The comments and the note that have not been sent back yet. They are saved as they are typed. */
import { useState } from "preact/hooks";
import type { LineComment } from "../../../../../protocol/review.ts";
import type { Task } from "../../../../../protocol/shapes.ts";
import { excerpt, oneLine, printableJson } from "../../../../../protocol/text.ts";
import { recall, useStored } from "../../model/storage.ts";
import type { FileChange, Line } from "./patch.ts";

export interface DraftComment extends LineComment {
  /** Names the line by its file, its side, its number and its text, so that it never sticks to another. */
  anchor: string;
  code: string;
  isRemoved: boolean;
  /** The commit that was shown when it was begun. */
  commit?: string;
}

interface Saved {
  note: string;
  comments: DraftComment[];
}

export interface Draft extends Saved {
  /** The anchor of the comment that is being written. */
  editing: string | undefined;
  edit(anchor: string | undefined): void;
  /** An empty text deletes the comment. */
  save(comment: DraftComment): void;
  setNote(note: string): void;
  /** Forgets what this draft held when it was sent. What has been written since, in any tab, stays. */
  forgetSent(): void;
}

const CODE_KEPT_CHARS = 200;
const NOTHING: Saved = { note: "", comments: [] };

export function blankComment(file: string, line: Line): DraftComment {
  const isRemoved = line.kind === "removed";
  const code = line.text.slice(0, CODE_KEPT_CHARS);
  const anchor = JSON.stringify([file, isRemoved ? -line.old : line.new, code]);
  return { anchor, file, line: Math.max(1, line.new), code, isRemoved, text: "" };
}

export function useDraft({ id, createdAt }: Task, commit: string | undefined): Draft {
  const key = `review ${id} ${createdAt}`;
  const [saved, store] = useStored(key, NOTHING);
  const [editing, edit] = useState<string | undefined>(undefined);
  // The handlers of lines outlive a frame, so each change starts from what is stored now.
  const change = (make: (now: Saved) => Partial<Saved>): void => {
    const now = recall<Saved>(key) ?? NOTHING;
    const next = { ...now, ...make(now) };
    store(next.note || next.comments.length > 0 ? next : undefined);
  };
  return {
    ...saved,
    editing,
    edit,
    save: (comment) =>
      change(({ comments }) => ({
        comments: [
          ...comments.filter(({ anchor }) => anchor !== comment.anchor),
          ...comment.text ? [{ commit, ...comment }] : [],
        ],
      })),
    setNote: (note) => change(() => ({ note })),
    forgetSent() {
      change(({ note, comments }) => ({
        note: note === saved.note ? "" : note,
        comments: comments.filter(({ anchor, text }) =>
          !saved.comments.some((sent) => sent.anchor === anchor && sent.text === text)
        ),
      }));
      edit(undefined);
    },
  };
}

/** The comments whose lines are not in these files as they were. */
export function straysOf(comments: DraftComment[], files: FileChange[]): DraftComment[] {
  return comments.filter(({ file, anchor, code }) =>
    !files.some(({ path, blocks }) =>
      path === file &&
      blocks.some(({ lines }) =>
        lines.some((line) => line.text.startsWith(code) && blankComment(file, line).anchor === anchor)
      )
    )
  );
}

/** The comments as the worker is told them. Where the number alone would not find the line, its text is quoted. */
export function lineCommentsOf(comments: DraftComment[], strays: DraftComment[]): LineComment[] {
  return comments.filter(({ text }) => text.trim()).map(({ anchor, file, line, text, code, isRemoved }) => {
    const which = isRemoved ? "removed" : strays.some((stray) => stray.anchor === anchor) ? "earlier" : undefined;
    // A comment names its file in one line, which would lose a line break or a space at the end.
    const name = oneLine(file) === file ? file : printableJson(file);
    return { file: name, line, text: which ? `On the ${which} line \`${excerpt(code, 120)}\`: ${text}` : text };
  }).sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
}
