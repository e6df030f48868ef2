/** The commands that a pool has from the project file. A resume takes them anew, since the fix is often made there. */
import type { ProjectTerms } from "../../protocol/ops/project.ts";
import type { Store } from "../store/store.ts";
import { gateTermsOf, type PoolRow } from "./schema.ts";

type FiledCommand = "setup" | "verify";

/** Call it when the pool starts. A command that a flag gave in the place of the file's stays the pool's own. */
export function noteFiledCommands(store: Store, pool: PoolRow, project: ProjectTerms | undefined): void {
  const gate = gateTermsOf(pool);
  if (!gate) return;
  const filed: FiledCommand[] = [];
  // The file's setup is for the top of a checkout, and a pool with no verify command borrows the file's in any case.
  if (gate.worktree?.subfolder === "" && gate.setup === project?.setup) filed.push("setup");
  if (gate.verify !== undefined && gate.verify === project?.verify) filed.push("verify");
  store.update("pools", pool, { filedCommands: JSON.stringify(filed) });
}

/** @param project As the user last trusted it. */
export function renewFiledCommands(store: Store, pool: PoolRow, project: ProjectTerms | undefined): void {
  const filed: FiledCommand[] = JSON.parse(pool.filedCommands);
  if (!project || filed.length === 0) return;
  const renewed = Object.fromEntries(filed.map((name) => [name, project[name]]));
  store.update("pools", pool, { gate: JSON.stringify({ ...gateTermsOf(pool), ...renewed }) });
}
