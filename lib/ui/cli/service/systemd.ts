import { homedir } from "node:os";
import { BUN_VARIABLES } from "../../../platform/bun_variables.ts";
import type { Manager, Service } from "./manager.ts";

/** A word of a unit file, in which `%` would begin a specifier. */
function quoted(word: string): string {
  return `"${word.replace(/[\\"]/g, "\\$&").replaceAll("%", "%%").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export function systemd({ name, command, env }: Service): Manager {
  const { XDG_CONFIG_HOME: config, XDG_RUNTIME_DIR: runtime } = process.env;
  const unit = `${name}.service`;
  // A command from cron lacks the variable by which systemctl finds the user's manager.
  const systemctl = [...runtime ? ["env", `XDG_RUNTIME_DIR=${runtime}`] : [], "systemctl", "--user"];
  // systemd refuses a program whose path has a quote or a backslash, but takes any argument.
  const words = ["/bin/sh", "-c", 'exec "$@"', "roost", ...command];
  const text = `# Written by \`roost service install\`.
[Unit]
Description=roost, the daemon of a fleet of coding agents

[Service]
ExecStart=${words.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}
${Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`).join("\n")}
UnsetEnvironment=${BUN_VARIABLES.join(" ")}
SyslogIdentifier=roost
Restart=on-failure
# Keepers and their agents share the daemon's control group, and must outlive the daemon.
KillMode=process
OOMPolicy=continue
TasksMax=infinity
# Agents' commands inherit this, and a pipeline needs the signal.
IgnoreSIGPIPE=no

[Install]
WantedBy=default.target
`;
  const [reload, resetFailed] = [[...systemctl, "daemon-reload"], [...systemctl, "reset-failed", unit]];
  const file = `${config?.startsWith("/") ? config : `${homedir()}/.config`}/systemd/user/${unit}`;
  return {
    file,
    text,
    probe: [...systemctl, "show", "--property=Version"],
    // A shell's XDG_CONFIG_HOME need not be the manager's. Given the path, systemctl links a file that lies elsewhere.
    load: [[...systemctl, "enable", "--force", file], reload],
    // After five starts in ten seconds systemd refuses the next, also if each was asked for.
    start: [resetFailed, [...systemctl, "start", unit]],
    unload: [...systemctl, "disable", "--now", unit],
    forget: [reload, resetFailed],
    advice: `\`systemctl --user restart ${name}\` interrupts no agent. Your last logout ends the service and the ` +
      "agents, unless you run `loginctl enable-linger`",
  };
}
