// Reads numbers as spreadsheets show them. A number that could be read in two ways is not read.
import { digitsAtRisk } from "../../base/long-integers.ts";
import { withPlainDigits } from "../../base/text.ts";
import { badCases } from "../suite.ts";

export interface Notation {
  /** The decimal mark, if the file's options give it. */
  decimal?: string;
  delimiter: string;
}

/** Matches digits in groups of three or, as in India, in groups of two before the last three. */
const grouped = /^[1-9](?:\d{0,2}(?:([.,' ])\d{3}(?:\1\d{3})*)|\d?([.,' ])(?:\d\d\2)+\d{3})$/;

/** Returns the number as JavaScript writes it, if the text is a number with this decimal mark. */
function plainly(text: string, mark: string): string | undefined {
  const [, sign, digits = "", power = ""] = /^([-+]?)([\d.,' ]+)(e[-+]?\d+)?$/i.exec(text) ?? [];
  const [whole = "", fraction = "", ...more] = digits.split(mark);
  const isNumber = /^\d*$/.test(fraction) && (/^\d*$/.test(whole) || grouped.test(whole));
  if (!isNumber || more.length > 0 || whole + fraction === "") return undefined;
  return `${sign}${whole.replace(/\D/g, "")}${fraction && `.${fraction}`}${power}`;
}

/**
 * Reads a cell as a number. An integer that would be rounded is returned as text, which its field then
 * refuses with the cause.
 */
export function numberOf(
  cell: string,
  { decimal, delimiter }: Notation,
): number | string | undefined {
  // Accountants write a negative number in brackets, or with its sign last.
  const text = withPlainDigits(cell)
    .replace(/\s/g, " ")
    .replaceAll("’", "'")
    .replace(/^\((.*)\)$|^(.*)-$/, "-$1$2");
  const [byPoint, byComma] = [".", ","].map((mark) =>
    decimal && decimal !== mark ? undefined : plainly(text, mark),
  );
  // A file whose cells are parted by commas has decimal points. Elsewhere a point too may group thousands.
  const isPointSure = delimiter === "," && !text.includes(",");
  if (byPoint && byComma && byPoint !== byComma && !isPointSure) {
    throw badCases(
      `${cell} can be read in two ways. Set "decimal" to "." if it is ${Number(byPoint)}, or to "," if it is ${Number(byComma)}.`,
    );
  }
  const plain = byPoint ?? byComma;
  return plain && (digitsAtRisk(plain) ?? Number(plain));
}
