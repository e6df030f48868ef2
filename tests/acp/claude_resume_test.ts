import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("claude", { costs: true });
attachScenario("claude", { ready: "begun", quit: "\x04" });
