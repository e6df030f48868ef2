import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { DAY_MS, formatDuration } from "../../../../../protocol/duration.ts";
import type { TimelineRun } from "../../../../../protocol/ops/screens.ts";
import { price } from "../../../../text/facts.ts";
import { isWide, useNow } from "../../model/hooks.ts";
import { to } from "../../model/route.ts";

const SPAN_MIN_MS = 1000;

const toneOf = ({ kind, endedAt, isMerged }: TimelineRun): string =>
  kind === "review" ? "review" : endedAt === null ? "claimed" : isMerged ? "done" : "ready";

function wordsOf({ kind, task, title, attempt, who, agent, costUsd, startedAt, endedAt }: TimelineRun): string {
  const took = endedAt === null ? "under way" : formatDuration(endedAt - startedAt);
  const facts = [
    kind === "review" ? "review" : `attempt ${attempt} by ${who}`,
    agent,
    took,
    costUsd !== null && price(costUsd),
  ];
  return `#${task} ${title}: ${facts.filter(Boolean).join(", ")}`;
}

/** A lane for each worker. Runs of one name that overlap, as reviews do, get a lane each. */
function lanesOf(runs: TimelineRun[]): TimelineRun[][] {
  const lanes: TimelineRun[][] = [];
  for (const run of runs.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const free = lanes.find((lane) => lane[0]!.who === run.who && (lane.at(-1)!.endedAt ?? Infinity) <= run.startedAt);
    if (free) free.push(run);
    else lanes.push([run]);
  }
  return lanes.sort(([a], [b]) =>
    b!.kind.localeCompare(a!.kind) || a!.who.localeCompare(b!.who, "en", { numeric: true })
  );
}

export function Lanes({ runs, since }: { runs: TimelineRun[]; since: number }): VNode {
  const now = useNow(1000);
  const [pointed, setPointed] = useState<TimelineRun | undefined>(undefined);
  const start = Math.max(since, Math.min(...runs.map(({ startedAt }) => startedAt)));
  const span = Math.max(SPAN_MIN_MS, ...runs.map(({ endedAt }) => (endedAt ?? now) - start));
  const share = (ms: number): string => `${100 * ms / span}%`;
  const format: Intl.DateTimeFormatOptions = span > DAY_MS
    ? { weekday: "short", hour: "numeric" }
    : { hour: "2-digit", minute: "2-digit", second: span < 600_000 ? "2-digit" : undefined, hourCycle: "h23" };
  const ticks = isWide() ? [0, 0.25, 0.5, 0.75, 1] : [0, 0.5, 1];
  return (
    <div class="card lanes">
      <div class="axis" aria-hidden="true">
        {ticks.map((tick) => <span key={tick}>{new Date(start + tick * span).toLocaleString([], format)}</span>)}
      </div>
      {lanesOf(runs).map((lane, at) => (
        <div key={at} class="lane" role="group" aria-label={lane[0]!.who}>
          <span class="one-line">{lane[0]!.who}</span>
          <div class="track">
            {lane.map((run, at) => {
              const from = Math.max(start, run.startedAt);
              return (
                <a
                  key={at}
                  class={`run ${toneOf(run)}`}
                  href={to(`task/${run.task}`)}
                  aria-label={wordsOf(run)}
                  data-item
                  style={{ left: share(from - start), width: share((run.endedAt ?? now) - from) }}
                  onPointerEnter={() => setPointed(run)}
                  onFocus={() => setPointed(run)}
                >
                  <span>
                    <b>#{run.task}</b> {run.title}
                  </span>
                </a>
              );
            })}
          </div>
        </div>
      ))}
      <footer>
        <p class="grows one-line">{pointed && wordsOf(pointed)}</p>
        {Object.entries({ claimed: "Under way", done: "Merged", ready: "Ended", review: "Review" }).map((
          [tone, text],
        ) => (
          <span key={tone} class={tone}>
            <i class="swatch" />
            {text}
          </span>
        ))}
      </footer>
    </div>
  );
}
