export type Sql = Pick<SqlStorage, "exec">;

/** Returns the start of a sort key: a time, as text that sorts in the same order. */
export const timePart = (time: number): string => String(Math.max(0, time)).padStart(15, "0");

/** Returns the conditions that have a value, as SQL and its parameters. */
export function where(
  conditions: Record<string, string | number | undefined>,
): [string, ...(string | number)[]] {
  const given = Object.entries(conditions).filter(
    (entry): entry is [string, string | number] => entry[1] !== undefined,
  );
  return [
    given.map(([test]) => `${test} ?`).join(" AND ") || "1",
    ...given.map(([, value]) => value),
  ];
}
