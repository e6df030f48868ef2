import type { VNode } from "preact";
import type { TaskDiff } from "../../../../../protocol/ops/gate.ts";
import { isReviewCurrent } from "../../../../../protocol/review.ts";
import { capitalized } from "../../../../text/text.ts";
import { Icon } from "../../parts/icon.tsx";
import { Section } from "../../parts/pieces.tsx";
import { Prose } from "../../parts/prose.tsx";
import { Criteria } from "../task/task_overview.tsx";
import { shownPath } from "./patch.ts";

const TONES = { approved: "done", rejected: "failed", undecided: "waiting" };

/** What stands beside a diff: the worker's summary, the criteria, and what the gate has found. */
export function Findings(diff: TaskDiff): VNode {
  const { task, commit, passed, review } = diff;
  return (
    <div class="card findings">
      {task.result && (
        <Section title="Summary">
          <Prose text={task.result} />
        </Section>
      )}
      {task.accept && (
        <Section title="Acceptance criteria">
          <Criteria lines={task.accept} />
        </Section>
      )}
      {commit && (
        <Section title="Checks">
          {passed.map((command) => (
            <p key={command} class="passed done">
              <Icon name="done" />
              <span class="spoken">Passed:</span>
              <code>{command}</code>
            </p>
          ))}
          {passed.length === 0 && <p class="soft">No check has passed on this change.</p>}
        </Section>
      )}
      {review && (
        <Section
          title={`Review by ${review.by}`}
          note={<span class={`badge ${TONES[review.outcome]}`}>{capitalized(review.outcome)}</span>}
        >
          {!isReviewCurrent(diff) && (
            <p class="soft">
              On the earlier commit <code>{review.commit.slice(0, 7)}</code>
            </p>
          )}
          <Prose text={review.reason} />
          {review.comments.map(({ file, line, text }, at) => (
            <div key={at}>
              <p class="path">{shownPath(file)}:{line}</p>
              <Prose text={text} />
            </div>
          ))}
        </Section>
      )}
    </div>
  );
}
