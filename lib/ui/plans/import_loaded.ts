import type { Client } from "../../client/client.ts";
import type { ImportReport, PlanNotice } from "../../protocol/plan.ts";
import type { LoadedPlan } from "./load_plan.ts";
import { located } from "./locate.ts";
import { sendPlan } from "./send_plan.ts";
import { understand, type Understanding } from "./understanding.ts";

const NOTICES_MAX = 50;

export interface FileReport extends ImportReport, Understanding {
  dryRun: boolean;
  /** In the import of a folder, each names its file. */
  notices: (PlanNotice & { file?: string })[];
}

export async function importLoaded(
  client: Client,
  { plan, shown, file, remarks = [] }: LoadedPlan,
  { board, dryRun = false }: { board?: string; dryRun?: boolean },
): Promise<FileReport> {
  const { files } = plan;
  const report = await located({ shown, files }, () => sendPlan(client, plan, { file, board, dryRun }));
  // What the reader says of an item matters only when the item arrives.
  const ownNotices = [...remarks, ...report.added + report.updated > 0 ? plan.notices : []];
  const notices = ownNotices.slice(0, NOTICES_MAX).concat(report.notices).sort((a, b) => a.line - b.line);
  const moreNotices = report.moreNotices + Math.max(0, ownNotices.length - NOTICES_MAX);
  const inFile = <Placed extends { line: number }>(placed: Placed): Placed =>
    files ? { ...placed, line: 1, file: files[placed.line - 1] } : placed;
  const changes = report.changes.map(inFile);
  return { ...understand(plan), dryRun, ...report, changes, notices: notices.map(inFile), moreNotices };
}
