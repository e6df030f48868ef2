import type { VNode } from "preact";
import { DAY_MS } from "../../../../../protocol/duration.ts";
import { concernsFleet } from "../../../../app/live/news.ts";
import { useQuery } from "../../model/hooks.ts";
import { link } from "../../model/model.ts";
import { to } from "../../model/route.ts";
import { LinkButton, Tabs } from "../../parts/button.tsx";
import { Empty, Heading, Pending } from "../../parts/pieces.tsx";
import { Costs } from "./costs.tsx";
import { Lanes } from "./lanes.tsx";

const RUNS_MAX = 500;
const RANGES = new Map([["Hour", DAY_MS / 24], ["Day", DAY_MS], ["Week", 7 * DAY_MS]]);

export function TimelineScreen({ params }: { params: URLSearchParams }): VNode {
  const answer = useQuery(() => link.call("timeline", { limit: RUNS_MAX }), concernsFleet);
  if (!answer.value) return <Pending {...answer} />;
  const all = answer.value.runs;
  const range = [...RANGES.keys()].find((name) => name.toLowerCase() === params.get("last")) ?? "Day";
  const since = Date.now() - RANGES.get(range)!;
  const runs = all.filter(({ endedAt }) => endedAt === null || endedAt > since);
  const tabs = [...RANGES.keys()].map((text) => ({
    text,
    href: to("timeline", { ...Object.fromEntries(params), last: text.toLowerCase() }),
    isCurrent: text === range,
  }));
  return (
    <div class="screen medium">
      <Heading title="Timeline" note={runs.length === RUNS_MAX ? `The last ${RUNS_MAX} runs` : "In every repository"}>
        <Tabs label="Show the last" tabs={tabs} />
      </Heading>
      {runs.length > 0 ? <Lanes runs={runs} since={since} /> : (
        <Empty
          icon="timeline"
          title={`No work in the last ${range.toLowerCase()}`}
          text="Each attempt is drawn here, in its worker's lane."
        >
          <LinkButton href={to("fleet")} icon="fleet">Go to the fleet</LinkButton>
        </Empty>
      )}
      <Costs params={params} />
    </div>
  );
}
