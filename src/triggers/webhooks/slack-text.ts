import { clipped } from "../../base/text.ts";

const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** Escapes text for Slack, and clips it to `most` characters without leaving half of an entity. */
export function escaped(text: string, most: number): string {
  const whole = text.replace(/[&<>]/g, (sign) => entities[sign] as string);
  return whole.length > most ? clipped(whole, most).replace(/&\w*…$/, "…") : whole.toWellFormed();
}
