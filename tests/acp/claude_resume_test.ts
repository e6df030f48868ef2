import { writeFileSync } from "node:fs";
import { attachScenario, resumeScenario } from "../support/model/resume_scenarios.ts";

resumeScenario("claude", { costs: true });
attachScenario("claude", {
  prepare({ env }, checkout) {
    const settings = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY], rejected: [] },
      projects: { [checkout]: { hasTrustDialogAccepted: true } },
    };
    writeFileSync(`${env.CLAUDE_CONFIG_DIR}/.claude.json`, JSON.stringify(settings));
  },
  ready: "begun",
  quit: "\x04",
});
