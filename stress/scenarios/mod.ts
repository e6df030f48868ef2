import type { Scenario } from "../scenario.ts";
import { board } from "./board.ts";

/** Every scenario, in the order in which they run. */
export const SCENARIOS: Scenario[] = [board];
