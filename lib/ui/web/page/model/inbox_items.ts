import type { InboxItem } from "../../../../protocol/shapes.ts";
import { to } from "./route.ts";

export const keyOf = ({ kind, id }: InboxItem): string => `${kind}-${id}`;

export function addressOf(item: InboxItem): string {
  const { kind, id } = item;
  if (kind === "review") return to(`task/${id}/changes`);
  if (kind === "plan") return to(`plan/${id}`);
  return to(kind === "approval" || kind === "failed" ? `task/${id}` : `inbox/${keyOf(item)}`);
}

export function headlineOf({ kind, id, subject }: InboxItem): string {
  const headlines: Record<InboxItem["kind"], string> = {
    question: `${subject} asks`,
    permission: `${subject} asks permission`,
    review: `Review #${id} ${subject}`,
    approval: `Approve #${id} ${subject}`,
    plan: `A plan is proposed: ${subject}`,
    failed: `#${id} ${subject} has failed`,
    notice: `${subject} says`,
  };
  return headlines[kind];
}
