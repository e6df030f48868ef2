import { resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("codex", { costs: false });
