export type Sql = Pick<SqlStorage, "exec">;

/** The start of a place in a list, which sorts as the time does. */
export const timePart = (time: number): string => String(Math.max(0, time)).padStart(15, "0");

/** The conditions whose values are given, as SQL and its parameters. */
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
