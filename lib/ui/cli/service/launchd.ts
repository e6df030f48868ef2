import { homedir } from "node:os";
import type { Manager, Service } from "./manager.ts";

function escaped(text: string): string {
  return text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function launchd({ name, command, env }: Service): Manager {
  const label = `local.${name}`;
  const domain = `gui/${process.getuid?.()}`;
  const file = `${homedir()}/Library/LaunchAgents/${label}.plist`;
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key><string>${escaped(value)}</string>`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by \`roost service install\`. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key>
  <array>
    ${command.map((word) => `<string>${escaped(word)}</string>`).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
  <!-- Keepers and their agents must outlive the daemon. -->
  <key>AbandonProcessGroup</key><true/>
  <!-- Any other type would throttle the agents' builds and tests. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
  return {
    file,
    text,
    probe: ["launchctl", "print", domain],
    load: [["launchctl", "enable", `${domain}/${label}`], ["launchctl", "bootstrap", domain, file]],
    start: [["launchctl", "kickstart", `${domain}/${label}`]],
    unload: ["launchctl", "bootout", `${domain}/${label}`],
    forget: [],
    advice: `\`launchctl kickstart -k ${domain}/${label}\` restarts it, and interrupts no agent`,
  };
}
