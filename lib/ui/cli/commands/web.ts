import { isTerminal, writeAll } from "../../../platform/stdio.ts";
import { printableJson } from "../../../protocol/text.ts";
import { toggle, word, words } from "../../text/flags.ts";
import { bold, dim, yellow } from "../../text/style.ts";
import { type Command, command } from "../command.ts";

/** A camera needs the same light and dark whatever the terminal's own colours are. */
async function qrCode(url: string): Promise<string> {
  const code = (await import("uqr")).renderUnicodeCompact(url, { border: 2 });
  return isTerminal(1) ? code.replace(/^.+$/gm, "\x1b[97;40m$&\x1b[0m") : code;
}

export const commands: Command[] = [
  command({
    name: "web",
    summary: "Review, answer and watch from a browser or a phone",
    details: "The link that it prints holds a token with all your powers, which is good until this command ends.",
    flags: {
      "listen": word("HOST:PORT", "Where to listen; the default is 127.0.0.1:7667, and port 0 picks a free one"),
      "origin": words("URL", "An address at which a proxy offers the page, such as https://desk.example.net"),
      "qr": toggle("Print the link as a QR code even if it is on loopback, for a phone with an SSH tunnel"),
      "no-open": toggle("Do not open a browser"),
    },
    example: "roost web\nroost web --no-open --origin https://desk.example.net",
    async run({ client, flags, json }) {
      const { startWeb } = await import("../../web/run_web.ts");
      const terms = { listen: flags.listen, origins: flags.origin, opensBrowser: !flags["no-open"] };
      const { url, remoteUrl, isExposed } = await startWeb(client, terms);
      const ended = new Promise((resolve) => ["SIGINT", "SIGTERM"].forEach((name) => process.on(name, resolve)));
      const forPhone = remoteUrl ?? (flags.qr ? url : undefined);
      const exposure =
        "It listens beyond this machine without TLS, so whoever can watch that network can read the token";
      for (const warning of [isExposed && exposure, client.upgradeAdvice]) {
        if (warning) writeAll(2, `${json ? printableJson({ warning }) : yellow(warning)}\n`);
      }
      const lines = json ? [printableJson({ url, remoteUrl })] : [
        `roost is at ${bold(url)}`,
        forPhone
          ? `\n${await qrCode(forPhone)}\nOn a phone, scan that, or open ${forPhone}\n`
          : dim("For a phone, add --origin URL behind a proxy with TLS, or --qr with an SSH tunnel."),
        dim("Whoever has the link can act as you. Ctrl-C ends the page, and the agents go on."),
      ];
      writeAll(1, `${lines.join("\n")}\n`);
      await ended;
    },
  }),
];
