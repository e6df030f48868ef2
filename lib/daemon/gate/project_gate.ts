/** How the trusted project file shapes a task's gate. */
import { type Check, CHECK_TIMEOUT_MS, commandsOf, type Gate } from "../../protocol/gate.ts";
import type { ProjectTerms } from "../../protocol/ops/project.ts";

/** The commands that stay with a task from gate to gate. The project file's do not, since the file may change. */
export function ownCommandsOf(gate: Gate | undefined): string[] {
  return !gate || gate.followsProject ? [] : commandsOf(gate);
}

/**
 * The gate of a task that no pool covers: `earlier`, with the project's verify command unless it has one of its own.
 * Undefined if `earlier` stands as it is.
 *
 * @param isHolderConfined The check runs what the holder wrote, so it gets no more rights than the holder had.
 */
export function gateOfProject(
  earlier: Gate | undefined,
  project: ProjectTerms | undefined,
  isHolderConfined: boolean,
): Gate | undefined {
  const command = project?.verify;
  if (ownCommandsOf(earlier).length > 0 || (command === undefined && !earlier?.followsProject)) return undefined;
  const commands: Check[] = command === undefined ? [] : [{ kind: "command", command }];
  return {
    landing: null,
    subfolder: "",
    cache: [],
    ...earlier,
    setup: project?.setup ?? earlier?.setup ?? null,
    checks: [...commands, ...earlier?.checks.filter(({ kind }) => kind !== "command") ?? []],
    followsProject: true,
    protect: project?.protect,
    isConfined: isHolderConfined || project?.isConfined || earlier?.isConfined,
    timeoutMs: project?.verifyTimeoutMs ?? earlier?.timeoutMs ?? CHECK_TIMEOUT_MS,
  };
}
