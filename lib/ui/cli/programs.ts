import type { Home } from "../../platform/home.ts";

/** The other programs in the binary that commands start. `main.ts` supplies them, so the CLI imports none. */
export interface Programs {
  /** Runs the daemon until it stops. */
  serve(home: Home, onReady: () => void): Promise<void>;
  /** Checks a store that perhaps no daemon can open. Undefined if it is sound. */
  examineStore(path: string): Promise<{ cause: string; fix: string } | undefined>;
  stressScenarios(): Promise<string[]>;
  stress(
    scenarios: string[],
    options: { seed: number; tasks?: number; agents?: number; kills?: number; minutes?: number },
    isQuiet: boolean,
  ): Promise<{ ok: boolean }>;
}
