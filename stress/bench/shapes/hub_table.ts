import type { Bench } from "../bench.ts";
import { figure, markdownHead, markdownRow } from "../figures.ts";
import { measureHub } from "../hub.ts";

/** The live view on a pseudo-terminal, at rest and under a flood of changes. */
export async function* hub(bench: Bench): AsyncGenerator<string> {
  bench.progress("The hub");
  const seen = await measureHub(bench.isQuick);
  const flood = `at ${figure(seen.floodEventsPerSecond)} changes a second`;
  const rows = [
    ["Start until the first frame", `${figure(seen.firstFrameMs)} ms`],
    ["A key until its frame, median and p95", `${figure(seen.keyMedianMs)} and ${figure(seen.keyP95Ms)} ms`],
    [`The same ${flood}`, `${figure(seen.floodKeyMedianMs)} and ${figure(seen.floodKeyP95Ms)} ms`],
    ["The last of those changes until it is shown", `${figure(seen.floodCatchUpMs)} ms`],
    ["CPU at rest", seen.idleCpuPercent === undefined ? "not measured" : `${figure(seen.idleCpuPercent)}%`],
    ["Memory (RSS)", `${figure(seen.residentMegabytes)} MB`],
  ];
  const title = `The hub, with ${figure(seen.tasks)} tasks and ${seen.sessions} sessions`;
  yield [markdownHead([title, "Figure"]), ...rows.map(markdownRow)].join("\n");
}
