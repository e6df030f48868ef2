import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("gemini", { costs: false });
attachScenario("gemini", { ready: /Mind the details[^]*Type your message/, quit: "\x04" });
