import { needingSandbox } from "../sandbox/support.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { conformance } from "../support/hosts/conformance.ts";
import { needingSshd, startSshHosts } from "../support/hosts/ssh_hosts.ts";

conformance("local", () => ({ flags: ["--host", "local"] }));

needingSandbox(() => conformance("sandboxed", () => ({ flags: ["--sandbox"] })));

conformance("command", (world) => {
  useCommandHost(world);
  return { flags: ["--host", "box"], host: "box" };
});

needingSandbox(() =>
  needingSshd(() =>
    conformance("ssh, sandboxed there", async (world) => {
      await startSshHosts(world, ["n1"]);
      return { flags: ["--host", "ssh://n1", "--sandbox"], host: "ssh://n1" };
    })
  )
);
