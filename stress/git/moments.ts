/**
 * Moments that are too short for a kill at a random time to hit. A script, a hook or a filter stops at one that is
 * armed, until the runner has done its killing.
 */
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";

export const WORKER_MOMENTS = ["setting-up", "working", "committing"] as const;
export const MERGE_MOMENTS = ["verifying", "base-locked", "writing-files", "base-moved"] as const;
export type Moment = typeof WORKER_MOMENTS[number] | typeof MERGE_MOMENTS[number];

export interface Stop {
  moment: Moment;
  /** The session whose process has stopped. The gits of a landing belong to none. */
  session: string;
  /** Lets the process go on, if it is still there. */
  release(): void;
}

/** A shell line that stops if the moment is armed. Only processes that have `$MOMENTS` ever do. */
export function stopAt(moment: Moment): string {
  const [armed, reached] = [`"$MOMENTS/${moment}"`, `"$MOMENTS/${moment}.$ROOST_SESSION.$$"`];
  return `if [ -e ${armed} ] && mv ${armed} ${reached} 2>/dev/null; then ` +
    `while [ -e ${reached} ]; do sleep 0.01; done; fi`;
}

/**
 * The file that arms `writing-files` is also git config, which the repository includes. So git starts this filter only
 * while the moment is armed, and otherwise writes files at its usual speed.
 */
const FILTER_CONFIG = `[filter "moment"]\nsmudge = ${
  JSON.stringify(`if [ -z "$ROOST_SESSION" ]; then ${stopAt("writing-files")}; fi; cat`)
}\n`;

export class Moments {
  readonly #seen = new Set<string>();

  constructor(readonly folder: string) {
    mkdirSync(folder);
  }

  arm(moment: Moment): void {
    writeFileSync(`${this.folder}.new`, moment === "writing-files" ? FILTER_CONFIG : "");
    renameSync(`${this.folder}.new`, `${this.folder}/${moment}`);
  }

  /** A stop that has not been given before. */
  nextStop(): Stop | undefined {
    const name = readdirSync(this.folder).find((name) => name.includes(".") && !this.#seen.has(name));
    if (!name) return undefined;
    this.#seen.add(name);
    const [moment, session] = name.split(".") as [Moment, string];
    return { moment, session, release: () => rmSync(`${this.folder}/${name}`, { force: true }) };
  }
}
