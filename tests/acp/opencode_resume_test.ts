import { resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("opencode", { costs: true });
