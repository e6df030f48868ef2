import type { Task } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";

/** A claimed task on one line. The id comes first, so that a script can cut it out. */
export function headline({ id, title }: Task): string {
  return `${id} ${oneLine(title)}`;
}
