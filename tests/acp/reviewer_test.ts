import { reviewScenario } from "../support/model/review_scenario.ts";

for (const agent of ["claude", "codex", "gemini", "opencode"]) reviewScenario(agent);
