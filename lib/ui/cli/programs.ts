import type { Agent } from "../../client/agents/presets.ts";
import type { Home } from "../../platform/home.ts";
import type { HostFacts } from "../../protocol/hosts.ts";
import type { Attachment } from "../../protocol/ops/takeover.ts";

/** The other programs in the binary that commands start. `main.ts` supplies them, so the CLI imports none. */
export interface Programs {
  /** Runs the daemon until it stops. */
  serve(home: Home, onReady: () => void): Promise<void>;
  /** Checks a store that perhaps no daemon can open. Undefined if it is sound. */
  examineStore(path: string): Promise<{ cause: string; fix: string } | undefined>;
  /** Reaches a host as a pool would, and throws with the cause if it cannot. */
  examineHost(home: Home, host: string): Promise<HostFacts & { roundTripMs: number }>;
  /** Opens an agent's own terminal on a task's conversation, and resolves to its exit status. */
  agentTerminal(
    home: Home,
    agent: Agent,
    task: number,
    attachment: Attachment,
    onStart: (pid: number) => void,
  ): Promise<number>;
  stressScenarios(): Promise<string[]>;
  stress(
    scenarios: string[],
    options: { seed: number; tasks?: number; agents?: number; kills?: number; minutes?: number },
    isQuiet: boolean,
  ): Promise<{ ok: boolean }>;
}
