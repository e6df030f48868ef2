import { RoostError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";

/** Runs `step`. If it is refused at a line, the refusal names the plan too, or for a folder the file. */
export async function located<Result>(
  { shown, files }: { shown: string; files?: string[] },
  step: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof RoostError) || !error.message.startsWith("Line ")) throw error;
    const message = `l${error.message.slice(1)}`
      .replace(/(?<=^|\()line (\d+)/g, (line, number) => oneLine(files?.[number - 1] ?? line));
    const stop = /[.?]$/.test(message) ? "" : ".";
    throw new RoostError(error.code, `${shown}, ${message}${stop} Nothing was imported`);
  }
}
