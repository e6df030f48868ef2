import type { ComponentChildren, VNode } from "preact";
import { useAction } from "../model/hooks.ts";
import { Icon, type IconName } from "./icon.tsx";

interface Look {
  look?: "primary" | "go" | "danger" | "quiet";
  icon?: IconName;
  /** For a control that shows only its icon. */
  label?: string;
  /** The key that presses it. */
  hotkey?: string;
  children?: ComponentChildren;
}

function attributesOf({ look, label, hotkey, children }: Look) {
  return {
    class: `button ${look ?? ""}${children ? "" : " bare"}`,
    "aria-label": label,
    "aria-keyshortcuts": hotkey,
    title: [label, hotkey && `Key: ${hotkey}`].filter(Boolean).join(". ") || undefined,
  };
}

interface ButtonProps extends Look {
  /** The text that it returns is shown, and so is what it throws. Without it, the button submits its form. */
  run?(): unknown;
  isBusy?: boolean;
  isDisabled?: boolean;
  isPressed?: boolean;
  /** Whether quick clicks each count, as when stepping a number. */
  repeats?: boolean;
  takesFocus?: boolean;
}

export function Button(props: ButtonProps): VNode {
  const { run, icon, children } = props;
  const [isBusy, perform] = useAction();
  return (
    <button
      type={run ? "button" : "submit"}
      {...attributesOf(props)}
      disabled={props.isDisabled}
      aria-busy={isBusy || props.isBusy}
      aria-pressed={props.isPressed}
      data-repeats={props.repeats}
      autofocus={props.takesFocus}
      onClick={run && (() => perform(run))}
    >
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
}

export function LinkButton(props: Look & { href: string }): VNode {
  return (
    <a href={props.href} {...attributesOf(props)}>
      {props.icon && <Icon name={props.icon} />}
      {props.children && <span>{props.children}</span>}
    </a>
  );
}

/** Links to the views of one thing, of which one is current. */
export function Tabs(
  { label, tabs }: { label: string; tabs: { text: string; href: string; isCurrent: boolean; hotkey?: string }[] },
): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ text, href, isCurrent, hotkey }) => (
        <a key={text} href={href} aria-current={isCurrent && "true"} aria-keyshortcuts={hotkey}>{text}</a>
      ))}
    </nav>
  );
}
