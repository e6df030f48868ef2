import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("codex", { costs: false });
attachScenario("codex", { asks: "Trust this folder?", ready: "begun", quit: "\x04" });
