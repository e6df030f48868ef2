/** The small pieces that most screens have. */
import type { ComponentChildren, VNode } from "preact";
import { formatDuration } from "../../../../protocol/duration.ts";
import {
  APPROVAL_HOLD,
  type Phase,
  type PhaseCounts,
  type SessionState,
  type TaskLink,
} from "../../../../protocol/shapes.ts";
import { totalOf } from "../../../text/facts.ts";
import { type Answer, useNow } from "../model/hooks.ts";
import { to } from "../model/route.ts";
import { Icon, type IconName } from "./icon.tsx";

export const PHASE_NAMES: Record<Phase, string> = {
  claimed: "Working",
  review: "In review",
  ready: "Ready",
  blocked: "Blocked",
  failed: "Failed",
  done: "Done",
  dropped: "Dropped",
};

export const grouped = (count: number): string => count.toLocaleString("en-US");

export function PhaseBadge({ phase, hold }: { phase: Phase; hold?: string | null }): VNode {
  return (
    <span class={`badge ${phase}`}>
      <Icon name={phase} />
      {hold === APPROVAL_HOLD ? "Proposed" : PHASE_NAMES[phase]}
    </span>
  );
}

export function PhaseMark({ phase }: { phase: Phase }): VNode {
  return (
    <span class={`mark ${phase}`} role="img" aria-label={PHASE_NAMES[phase]}>
      <Icon name={phase} />
    </span>
  );
}

export function StateBadge({ state }: { state: SessionState | "running" | "paused" | "finished" | "halted" }): VNode {
  return (
    <span class={`badge state ${state}`}>
      <i class="dot" />
      {state}
    </span>
  );
}

export function TaskRow({ id, title, phase, children }: TaskLink & { children?: ComponentChildren }): VNode {
  return (
    <a class="row" href={to(`task/${id}`)} data-item>
      <PhaseMark phase={phase} />
      <span class="id">#{id}</span>
      <span class="grows">{title}</span>
      {children}
    </a>
  );
}

export function Ago({ at, isBare }: { at: number; isBare?: boolean }): VNode {
  const ms = useNow(Date.now() - at < 60_000 ? 1000 : 20_000) - at;
  const span = ms < 10_000 ? `${Math.max(0, Math.floor(ms / 1000))}s` : formatDuration(ms);
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {isBare ? span : ms < 10_000 ? "just now" : `${span} ago`}
    </time>
  );
}

export function Progress({ counts }: { counts: PhaseCounts }): VNode {
  const total = totalOf(counts);
  return (
    <div class="progress" role="img" aria-label={`${counts.done} of ${total} tasks are done`}>
      {(["done", "review", "claimed", "failed"] as const).map((phase) => (
        <i key={phase} class={phase} style={{ width: `${100 * counts[phase] / (total || 1)}%` }} />
      ))}
    </div>
  );
}

export function Heading(
  { title, note, children }: { title: string; note?: string; children?: ComponentChildren },
): VNode {
  return (
    <header class="heading">
      <div class="grows">
        <h1>{title}</h1>
        {note && <p class="soft">{note}</p>}
      </div>
      {children && <div class="actions">{children}</div>}
    </header>
  );
}

export function Section(
  { title, note, children }: { title: string; note?: ComponentChildren; children: ComponentChildren },
): VNode {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note}
      </header>
      {children}
    </section>
  );
}

/** A screen with nothing on it says what to do. */
export function Empty(
  { icon, title, text, children }: { icon: IconName; title: string; text: string; children?: ComponentChildren },
): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>
        <Sentence text={text} />
      </p>
      {children && <div class="actions">{children}</div>}
    </div>
  );
}

export function Callout(
  { tone = "waiting", text, children }: { tone?: string; text: string; children?: ComponentChildren },
): VNode {
  return (
    <div class={`callout ${tone}`} role="status">
      <Icon name={tone === "done" || tone === "failed" || tone === "claimed" ? tone : "notice"} />
      <p class="grows">
        <Sentence text={text} />
      </p>
      {children}
    </div>
  );
}

/** One of roost's own sentences, which has commands between backticks. */
export function Sentence({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`\n]+)`/).map((part, at) => at % 2 ? <code key={at}>{part}</code> : part)}</>;
}

/** Stands in for an answer that has not come, or was a refusal. */
export function Pending({ error }: Answer<unknown>): VNode {
  return error
    ? <Empty icon="notice" title="That cannot be shown" text={error} />
    : <p class="pending" role="status">Loading…</p>;
}

/** Items with a dot between them. Those that are false or empty are left out. */
export function Facts({ children }: { children: ComponentChildren[] }): VNode {
  return <p class="facts">{children.filter(Boolean).map((fact, at) => <span key={at}>{fact}</span>)}</p>;
}
