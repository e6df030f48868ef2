import type { VNode } from "preact";
import type { Stall } from "../../../../../protocol/stalls.ts";
import { clock } from "../../../../text/text.ts";
import { to } from "../../model/route.ts";
import { Button, LinkButton } from "../../parts/button.tsx";
import { Callout } from "../../parts/pieces.tsx";
import { openAddForm } from "../task/task_forms.ts";
import { askToResume } from "./pool_actions.tsx";
import { openPoolForm } from "./pool_form.tsx";

/** The page's way to do what the stall's command would. */
function Remedy({ kind, next, pool, task, session, until }: Stall): VNode {
  if (next.startsWith("roost pool resume")) {
    return <Button run={() => askToResume(pool!)}>{until ? "Try now" : "Resume"}</Button>;
  }
  if (next.startsWith("roost work")) return <Button run={openPoolForm}>Start workers</Button>;
  if (kind === "empty") return <Button run={openAddForm}>Add a task</Button>;
  if (session) {
    return <LinkButton href={to(`session/${session}`)}>{kind === "question" ? "Answer" : "Look"}</LinkButton>;
  }
  if (kind === "reviews") return <LinkButton href={to(`task/${task}/changes`)}>Review</LinkButton>;
  return task ? <LinkButton href={to(`task/${task}`)}>Open #{task}</LinkButton> : <code>{next}</code>;
}

export function Stalls({ stalls }: { stalls: Stall[] }): VNode {
  return (
    <div class="stack close">
      {stalls.map((stall, at) => (
        <Callout
          key={`${stall.kind} ${at}`}
          tone={stall.kind === "empty" ? "ready" : "waiting"}
          text={stall.until ? `Until ${clock(stall.until)}: ${stall.text}` : stall.text}
        >
          <Remedy {...stall} />
        </Callout>
      ))}
    </div>
  );
}
