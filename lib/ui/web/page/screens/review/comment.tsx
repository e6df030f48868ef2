import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../parts/button.tsx";
import { Icon } from "../../parts/icon.tsx";
import type { Draft, DraftComment } from "./draft.ts";

function Editor({ comment, draft }: { comment: DraftComment; draft: Draft }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    field.current!.focus({ preventScroll: true });
    field.current!.form!.scrollIntoView({ block: "nearest" });
  }, []);
  const close = (event?: Event): void => {
    event?.preventDefault();
    // The keyboard goes on from the comment's line.
    const line = field.current!.form!.parentElement!.querySelector<HTMLElement>("[aria-expanded=true]");
    line?.focus({ preventScroll: true });
    draft.edit(undefined);
  };
  return (
    <form class="comment editing" onSubmit={close}>
      <textarea
        ref={field}
        value={comment.text}
        aria-label={`Your comment on ${comment.isRemoved ? "the removed line" : `line ${comment.line}`}`}
        placeholder="What should change here?"
        onInput={({ currentTarget }) => draft.save({ ...comment, text: currentTarget.value })}
        onKeyDown={(event) => event.key === "Escape" && close(event)}
      />
      <div class="actions">
        <small class="grows soft">Kept as a draft until you send the task back</small>
        <Button
          look="quiet"
          run={() => {
            draft.save({ ...comment, text: "" });
            close();
          }}
        >
          Delete
        </Button>
        <Button look="primary">Done</Button>
      </div>
    </form>
  );
}

export function CommentView({ comment, draft }: { comment: DraftComment; draft: Draft }): VNode {
  if (draft.editing === comment.anchor) return <Editor comment={comment} draft={draft} />;
  return (
    <button type="button" class="comment" title="Edit your comment" onClick={() => draft.edit(comment.anchor)}>
      <Icon name="comment" />
      <span class="grows verbatim">{comment.text}</span>
      <span class="badge waiting">Draft</span>
    </button>
  );
}
