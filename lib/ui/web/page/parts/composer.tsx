import type { VNode } from "preact";
import { useAction } from "../model/hooks.ts";
import { useStored } from "../model/storage.ts";
import { Button } from "./button.tsx";

interface ComposerProps {
  /** Names the unsent text, which survives a reload. */
  draftKey: string;
  label: string;
  verb: string;
  send(text: string): Promise<string>;
}

const hasKeyboard = matchMedia("(hover: hover)");

export function useUnsent(draftKey: string): [string, (text: string | undefined) => void] {
  return useStored(`text ${draftKey}`, "");
}

/** A box for one message. With a keyboard, Enter sends it and Shift+Enter begins a line. */
export function Composer({ draftKey, label, verb, send }: ComposerProps): VNode {
  const [text, setText] = useUnsent(draftKey);
  const [isBusy, perform] = useAction();
  const submit = (event: Event): void => {
    event.preventDefault();
    if (text.trim()) {
      perform(() =>
        send(text).then((outcome) => {
          setText(undefined);
          return outcome;
        })
      );
    }
  };
  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        rows={1}
        value={text}
        readOnly={isBusy}
        aria-label={label}
        placeholder={`${label}…`}
        aria-keyshortcuts="r"
        onInput={({ currentTarget }) => setText(currentTarget.value || undefined)}
        onKeyDown={(event) =>
          event.key === "Enter" && !event.shiftKey && !event.isComposing && hasKeyboard.matches && submit(event)}
      />
      <Button look="primary" icon="send" label={verb} isBusy={isBusy} isDisabled={!text.trim()} />
    </form>
  );
}
