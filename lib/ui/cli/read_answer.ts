import { delay } from "../../platform/delay.ts";
import { fs } from "../../platform/lazy_fs.ts";
import { writeAll } from "../../platform/stdio.ts";
import { errnoOf } from "../../protocol/errors.ts";

const RETRY_MS = 20;

/**
 * Asks on the terminal, and gives the line that is typed, trimmed. Undefined at the end of input. It reads nothing
 * ahead, since an editor may have the terminal next.
 */
export async function readAnswer(question: string): Promise<string | undefined> {
  writeAll(2, question);
  const [line, byte] = [[] as number[], new Uint8Array(1)];
  while (line.at(-1) !== 10) {
    try {
      if (fs().readSync(0, byte, 0, 1, null) === 0) return void writeAll(2, "\n");
      line.push(byte[0]!);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN" && errnoOf(error) !== "EINTR") throw error;
      await delay(RETRY_MS);
    }
  }
  return new TextDecoder().decode(Uint8Array.from(line)).trim();
}
