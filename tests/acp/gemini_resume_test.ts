import { resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("gemini", { costs: false });
