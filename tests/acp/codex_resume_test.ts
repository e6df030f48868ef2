import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("codex", { costs: false });
attachScenario("codex", { ready: "begun", quit: "\x04" });
