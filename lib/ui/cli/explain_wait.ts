import { allSessions } from "../../client/pages.ts";
import type { Session } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Context } from "./context.ts";

const LOOK_MS = 1500;

/** Call it before waiting for workers to stop. If one of them is out of reach that may take minutes, so this says why. */
export function explainWaitFor(context: Context<unknown>, isAwaited: (session: Session) => boolean): void {
  const look = async (): Promise<void> => {
    const away = (await allSessions(context.client)).find((session) => session.trouble && isAwaited(session));
    if (!away) return lookLater();
    const cause = `${away.name} may still be at work on ${away.host}, which is out of reach`;
    context.remark(oneLine(`roost: ${cause}. This waits until it is back or its lease has run out`));
  };
  const lookLater = (): void => void setTimeout(() => look().catch(() => {}), LOOK_MS).unref();
  lookLater();
}
