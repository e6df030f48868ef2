import { Tail } from "../../platform/tail.ts";
import { excerpt, plainText } from "../../protocol/text.ts";
import { missingModuleIn } from "./missing_module.ts";

/** How much is kept from the error onwards, for output that goes on long after it. */
const CONTEXT_MAX_CHARS = 3000;
const LINE_MAX_CHARS = 1000;
const SUMMARY_MAX_CHARS = 200;
const PORTS_MAX = 64;

const lineThat = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "m");

/**
 * Lines that state an error, the most telling kind first. A test that passes may well print an error that it expects,
 * and npm and make add lines of their own to whatever failed under them.
 */
const ERROR_LINES = [
  lineThat(
    /^[ \t]*not ok \d(?!.*# (?:TODO|SKIP))/,
    /^[ \t]*(?:--- FAIL:|FAILED|FAIL:|\(fail\)|[✖✗✕×]|● (?!Console)) ?(?!\d+ problem|\|)\S/,
    / \.\.\. FAILED\b/,
    /\bFAIL .* > /,
  ),
  lineThat(
    /(?:^|[ \t])(?:fatal(?: error)?|[Ee]rror(?: ?\[\w+\]| TS\d+)?|\[?ERROR\]?|FATAL|panic):/,
    /^[ \t]*(?:E +|Uncaught )?[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)/,
    /^[ \t]*\d+:\d+ +error /,
    /: (?:command )?not found$|: No such file or directory$|: Permission denied$| panicked at /,
    /^\S+\.go:\d+:\d+: /,
  ),
  lineThat(/^npm (?:error|ERR!) (?!code |$)/, /\b(?:FAIL|FAILED|[Ff]ailed|[Ff]ailure)\b(?!:? 0)(?<!\b0 \w+)/),
];

const ADDRESS_IN_USE =
  /EADDRINUSE|AddrInUse|address (?:is )?already in use|port (?:\d+ )?is already (?:in use|allocated)/i;

/** Lines that only speak of that error: the name of a test, and code that a linter or a compiler quotes. */
const MERE_MENTION = lineThat(
  /^[ \t]*(?:ok \d|# Subtest:|[✓✔√▶]|\(pass\)|=== RUN|--- PASS)/,
  / \.\.\. ok\b|::\S+ PASSED\b/,
  /(?:[=!]= ?|\bcase )["']EADDRINUSE/,
);

/** Reads a command's output as it comes, and keeps what tells why it failed. */
export class OutputDigest {
  /** Whether the output says that a port could not be bound because another process has it. */
  saysAddressIsInUse = false;
  /** The first ports that those lines name. */
  readonly portsSaidInUse = new Set<number>();
  /** The first package that the output says is not installed. */
  missingModule: string | undefined;
  readonly #tail: Tail;
  readonly #decoder = new TextDecoder();
  #unfinishedLine = "";
  /** The index in `ERROR_LINES` of the best line so far, and the output from that line on. */
  #rank = ERROR_LINES.length;
  #fromError = "";

  /** @param tailMaxBytes How much of the end of the output is kept. */
  constructor(tailMaxBytes: number) {
    this.#tail = new Tail(tailMaxBytes);
  }

  add(chunk: Uint8Array): void {
    this.#tail.add(chunk);
    const text = this.#unfinishedLine + this.#decoder.decode(chunk, { stream: true });
    const end = text.lastIndexOf("\n") + 1;
    this.#unfinishedLine = text.slice(end).slice(-LINE_MAX_CHARS);
    this.#read(text.slice(0, end));
  }

  /** Call it once the output has ended. `error` is the line that states the error, or else the last line. */
  end(): { error: string; text: string } {
    this.#read(this.#unfinishedLine);
    const tail = this.#tail.text();
    const context = this.#fromError.trimEnd().toWellFormed();
    const line = context ? context.split("\n", 1)[0]! : tail.slice(tail.lastIndexOf("\n") + 1);
    const isInTail = tail.includes(line.trim());
    return { error: excerpt(line, SUMMARY_MAX_CHARS), text: isInTail ? tail : `${context}\n${tail}` };
  }

  #read(lines: string): void {
    // Lines are cut, so that no pattern's time grows with the square of a line's length.
    const text = plainText(lines).split("\n").map((line) => line.slice(0, LINE_MAX_CHARS)).join("\n");
    for (const line of ADDRESS_IN_USE.test(text) ? text.split("\n") : []) {
      if (!ADDRESS_IN_USE.test(line) || MERE_MENTION.test(line)) continue;
      this.saysAddressIsInUse = true;
      if (this.portsSaidInUse.size >= PORTS_MAX) break;
      for (const [, port] of line.matchAll(/(?::|port |', )(\d{2,5})\b/gi)) this.portsSaidInUse.add(Number(port));
    }
    this.missingModule ??= missingModuleIn(text);
    if (this.#fromError) this.#fromError += text.slice(0, CONTEXT_MAX_CHARS - this.#fromError.length);
    for (let rank = 0; rank < this.#rank; rank++) {
      const match = ERROR_LINES[rank]!.exec(text);
      if (!match) continue;
      const start = text.lastIndexOf("\n", match.index) + 1;
      this.#rank = rank;
      this.#fromError = text.slice(start, start + CONTEXT_MAX_CHARS);
    }
  }
}

/** A failure's reason: how the command ended, the line that states its error, and `output` unless that is all of it. */
export function withErrorFirst(how: string, output: string): string {
  const digest = new OutputDigest(Infinity);
  digest.add(new TextEncoder().encode(output));
  const { error } = digest.end();
  return (error === output.trim() ? `${how}\n${error}` : `${how}: ${error}\n${output}`).trim();
}
