import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../protocol/errors.ts";
import { useAction } from "../model/hooks.ts";
import { model } from "../model/model.ts";
import { Button } from "./button.tsx";
import { Callout, Sentence } from "./pieces.tsx";

let opened = 0;

export function Dialog({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [dialog, opener] = [element.current!, document.activeElement as HTMLElement | null];
    dialog.showModal();
    return () => {
      dialog.close();
      opener?.focus({ preventScroll: true });
    };
  }, []);
  return (
    <dialog ref={element} aria-label={title} onCancel={() => model.show(undefined)}>
      <header>
        <h2 class="grows">{title}</h2>
        <Button look="quiet" icon="close" label="Close" run={() => model.show(undefined)} />
      </header>
      {children}
    </dialog>
  );
}

type Values<Name extends string> = Record<Name, string>;

export interface Field<Name extends string> {
  name: Name;
  label: string;
  value?: string;
  hint?: string;
  /** Each is a value, or a value and its text. */
  choices?: (string | [string, string])[];
  rows?: number;
  isCode?: boolean;
  isRequired?: boolean;
  /** It takes half a line. */
  isShort?: boolean;
  shows?(values: Values<Name>): boolean;
}

export interface FormSpec<Name extends string> {
  title: string;
  intro?: string;
  /** Shown above the fields. */
  exhibit?: VNode;
  verb: string;
  look?: "primary" | "go" | "danger";
  fields?: Field<Name>[];
  /** `changed` has the fields that are shown and were edited. A refusal leaves the form open, with all that was typed. */
  submit(values: Values<Name>, changed: Partial<Values<Name>>): unknown;
}

const pairOf = (choice: string | [string, string]): [string, string] =>
  typeof choice === "string" ? [choice, choice] : choice;

function Input(
  { field, value, isFirst, onChange }: {
    field: Field<string>;
    value: string;
    isFirst: boolean;
    onChange(value: string): void;
  },
): VNode {
  const { name, label, hint, choices, rows, isCode, isRequired, isShort } = field;
  const id = `field-${name}`;
  const shared = {
    id,
    value,
    required: isRequired,
    autofocus: isFirst,
    "aria-describedby": hint && `${id}-hint`,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
    ...isCode && { class: "mono", spellcheck: false, autocapitalize: "off" as const },
  };
  return (
    <div class={`field${isShort ? " short" : ""}`}>
      <label for={id}>{label}</label>
      {choices
        ? (
          <select {...shared}>
            {choices.map(pairOf).map(([value, text]) => <option key={value} value={value}>{text}</option>)}
          </select>
        )
        : rows
        ? <textarea {...shared} style={{ minHeight: `${rows + 1}lh` }} />
        : <input {...shared} autocomplete="off" />}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

function Form({ title, intro, exhibit, verb, look = "primary", fields = [], submit }: FormSpec<string>): VNode {
  const initial = Object.fromEntries(
    fields.map(({ name, value, choices }) => [name, value ?? pairOf(choices?.[0] ?? "")[0]]),
  );
  const [values, setValues] = useState(initial);
  const [error, setError] = useState("");
  const self = useRef(model.dialog);
  const [isBusy, perform] = useAction((error) =>
    model.dialog === self.current ? setError(messageOf(error)) : model.complain(error)
  );
  const shown = fields.filter(({ shows }) => shows?.(values) ?? true);
  const send = async (): Promise<unknown> => {
    const changed = shown.filter(({ name }) => values[name] !== initial[name]).map(({ name }) => [name, values[name]]);
    const outcome = await submit(values, Object.fromEntries(changed));
    if (model.dialog === self.current) model.show(undefined);
    return outcome;
  };
  return (
    <Dialog title={title}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          perform(send);
        }}
      >
        <div class="fields">
          {intro && (
            <p class="soft">
              <Sentence text={intro} />
            </p>
          )}
          {exhibit}
          {shown.map((field, at) => (
            <Input
              key={field.name}
              field={field}
              value={values[field.name]!}
              isFirst={at === 0}
              onChange={(value) => setValues((values) => ({ ...values, [field.name]: value }))}
            />
          ))}
        </div>
        <footer>
          {error && <Callout tone="failed" text={error} />}
          <Button run={() => model.show(undefined)}>Cancel</Button>
          <Button look={look} isBusy={isBusy} takesFocus={fields.length === 0 && !exhibit}>{verb}</Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** With no fields it only asks for a yes. */
export function openForm<Name extends string>(spec: FormSpec<Name>): void {
  model.show(<Form key={++opened} {...spec as FormSpec<string>} />);
}
