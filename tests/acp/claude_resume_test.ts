import { resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("claude", { costs: true });
