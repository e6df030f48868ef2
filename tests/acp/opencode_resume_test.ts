import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("opencode", { costs: true });
attachScenario("opencode", { ready: "begun", quit: "\x04" });
