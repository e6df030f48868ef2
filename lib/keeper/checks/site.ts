import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import type { RemovalTerms } from "../../git/remove_checkout.ts";
import { type GitPlace, withoutRepositoryVariables } from "../../git/run_git.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { withUmask } from "../../platform/umask.ts";
import type { Checkout, Gate } from "../../protocol/gate.ts";
import type { Job } from "../../protocol/launch.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

/** Where a gate's commands run, and where their output goes. */
export interface Site extends GitPlace {
  signal: AbortSignal;
  /** A private folder for scratch files. */
  scratch: string;
  log(data: string | Uint8Array): void;
  watcher?: StepWatcher;
  sandbox?: Sandbox;
  /** The top of the checkout of roost's that it lies in, if it does. */
  checkoutTop?: string;
}

/** Is kept up to date by each command that runs at a site. */
export interface StepWatcher {
  /** The parent of the command that runs now. */
  pid: number | undefined;
  saysAddressIsInUse: boolean;
  /** The ports that are named where the output says so. */
  readonly portsSaidInUse: Set<number>;
  /** Whether the verify commands are to have a network of their own. */
  readonly isApart: boolean;
}

/** `site`, moved to the checkout at `top`: to the subfolder that the user started in, and with the task's variables. */
export function siteIn(site: Site, top: string, { subfolder }: Gate, checkout: Checkout): Site {
  const cwd = resolve(top, subfolder);
  // The user may stand in a folder that has no committed file yet.
  withUmask(site.umask, () => mkdirSync(cwd, { recursive: true }));
  const env = {
    ...withoutRepositoryVariables(site.env),
    PWD: cwd,
    ROOST_TASK_REPOSITORY: checkout.repository,
    ROOST_TASK_BRANCH: checkout.branch,
    ROOST_TASK_BASE: checkout.base,
  };
  return { ...site, cwd, env, checkoutTop: top };
}

/** The variables that name a task and its attempt. */
export function taskVariables({ task, title, attempt }: Pick<Job, "task" | "title" | "attempt">): Environment {
  return { ROOST_TASK_ID: String(task), ROOST_TASK_TITLE: title, ROOST_TASK_ATTEMPT: String(attempt) };
}

export function removalTerms(home: Home, { cache }: Gate, task: number, { repository }: Checkout): RemovalTerms {
  return { spares: home.sparesOf(repository), cache, savedFolder: home.savedFiles(task) };
}
