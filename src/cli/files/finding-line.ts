// The line of a file to which a finding points.
import { isMap, isNode, isScalar, isSeq, type Node, visit } from "yaml";
import type { Finding } from "../../base/errors.ts";
import type { Data } from "./data.ts";

/** Follows a path as far as the file has it. Returns the last part, and the key or item that stands for it. */
function descend(top: unknown, path: string[]): { mark: unknown; part: unknown } {
  let found = { mark: top, part: top };
  for (const key of path) {
    const { part } = found;
    const pair = isMap(part) && part.items.find((item) => String(item.key) === key);
    const item = isSeq(part) && part.items[Number(key)];
    if (pair) found = { mark: pair.key, part: pair.value };
    else if (item) found = { mark: item, part: item };
    else break;
  }
  return found;
}

/** Finds where one of these parts mentions the name: as a key, as a value or in a template. */
function mention(parts: unknown[], name: string): Node | undefined {
  let found: Node | undefined;
  for (const part of parts.filter(isNode)) {
    visit(part, {
      Scalar(_, scalar) {
        if (scalar.value === name || String(scalar.value).includes(`{{${name}}}`)) found ??= scalar;
      },
    });
  }
  return found;
}

function markOf(top: unknown, { code, node, message }: Finding): unknown {
  const path = code === "invalid_document" && /^([^\s:"]+): /.exec(message)?.[1]?.split(".");
  const unknownKey = /Unrecognized keys?: "([^"]+)"/.exec(message)?.slice(1) ?? [];
  if (path || unknownKey.length > 0) return descend(top, [...(path || []), ...unknownKey]).mark;

  const named = [...message.matchAll(/"([^"]+)"/g)].map(([, name]) => name as string);
  if (node === undefined) return named[0] && mention([top], named[0]);

  const parents = node.split("/");
  const name = parents.pop() as string;
  const inside = parents.flatMap((parent) => ["nodes", parent, "graph"]);
  const document = descend(top, inside).part;
  const { mark, part } = descend(document, ["nodes", name]);
  const edges = descend(document, ["edges"]).part;
  const leaving = (isSeq(edges) ? edges.items : []).filter(
    (edge) => isMap(edge) && edge.get("from") === name,
  );
  if (!isScalar(mark) || mark.value !== name)
    return mention([...leaving, descend(document, ["start"]).part], name);
  const culprit = code.startsWith("unknown_") && named.find((other) => other !== node);
  return (culprit && mention([part, ...leaving], culprit)) || mark;
}

export function lineOf({ tree, lineAt }: Data, finding: Finding): number {
  const { contents } = tree();
  const mark = markOf(contents, finding);
  return lineAt((isNode(mark) ? mark : contents)?.range?.[0] ?? 0);
}
