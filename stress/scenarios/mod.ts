import type { Scenario } from "../scenario.ts";
import { board } from "./board.ts";
import { chaos } from "./chaos.ts";
import { flood } from "./flood.ts";
import { git } from "./git.ts";
import { merge } from "./merge.ts";
import { replies } from "./replies.ts";
import { sessions } from "./sessions.ts";
import { soak } from "./soak.ts";

/** Every scenario, in the order in which they run. */
export const SCENARIOS: Scenario[] = [board, flood, chaos, sessions, replies, git, soak, merge];
