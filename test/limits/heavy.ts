// Input that is small enough to be let in, and would take a careless check hours or gigabytes.
// Each case gives how it ended. They run in a process of their own: see heavy.test.ts.

import { parse } from "../../src/base/issues.ts";
import { limits } from "../../src/base/limits.ts";
import { controlsOf, formOf } from "../../src/channels/form.ts";
import { parseJson } from "../../src/http/guards.ts";
import { bulkRequest, migrateRequest } from "../../src/service/requests.ts";
import {
  $,
  ann,
  chain,
  doc,
  findings,
  gate,
  map,
  outcome,
  parallel,
  pay,
  set,
  subgraph,
  task,
} from "../support/documents.ts";
import { Rig } from "../support/rig.ts";
import { MIB, named, nested, times } from "./shapes.ts";

const ref = (name) => ({ $ref: `#/$defs/${name}` });

function published(document) {
  return findings(document).at(-1)?.message ?? "accepted";
}

async function ended(document, input, handlers) {
  const { status, error } = await outcome(document, handlers, { input });
  return error ? `${error.code}: ${error.message}` : status;
}

function typed(x, $defs, nodes = { a: task() }) {
  const document = chain(nodes, { fields: { x } });
  return { ...document, state: { ...document.state, $defs } };
}
const checked = (schema, x, $defs) => ended(typed(schema, $defs), { x });

/** Each definition leads twice to the next. */
const doubling = (levels, last, keyword = "anyOf") => ({
  ...named(levels, (index) => ({ [keyword]: [ref(`d${index + 1}`), ref(`d${index + 1}`)] }), "d"),
  [`d${levels}`]: last,
});
const tree = {
  d0: { anyOf: times(8, (kind) => ({ properties: { a: ref("d0"), kind: { const: kind } } })) },
};
const deepest = {
  ...named(15, (index) => ({ anyOf: [ref(`d${index + 1}`)] }), "d"),
  d15: { properties: { a: ref("d0") } },
};
const routed = (when) => doc({ a: task() }, [{ from: "a", to: "end", when }, "a > end"]);
const lanesOf = (lanes, nodes, more) =>
  doc(
    { fork: parallel(lanes), ...nodes },
    ["fork > end", ...Object.keys(nodes).map((name) => `${name} > join`)],
    more,
  );

const [WORK, MISFIT] = [/100 million units of work/, /does not fit its schema/];
/** These take time and no memory, so they are run with a twentieth of the limit, to keep the tests quick. */
const TIME = /5 million units of work/;

export const cases = {
  "a pattern that backtracks": [
    () => checked({ pattern: "^(a+)+$" }, `${"a".repeat(MIB)}!`),
    MISFIT,
  ],
  "a pattern that is quadratic": [() => checked({ pattern: "a*a*b" }, "a".repeat(MIB)), MISFIT],
  "a pattern for keys": [
    () => checked({ patternProperties: { "^(a|a)*$": false } }, { [`${"a".repeat(9999)}!`]: 1 }),
    /^completed/,
  ],
  "a wide pattern on a long text": [
    () => checked({ pattern: "(a?){2000}b" }, "a".repeat(MIB)),
    TIME,
  ],
  "a lookahead at each place": [() => checked({ pattern: "(?=.*b)" }, "a".repeat(MIB)), TIME],
  "4 MiB of base64": [
    () =>
      checked(
        { pattern: "^$|^(?:[0-9a-zA-Z+/]{4})*(?:(?:[0-9a-zA-Z+/]{2}==)|(?:[0-9a-zA-Z+/]{3}=))?$" },
        "abcd".repeat(MIB - 9),
      ),
    /^completed/,
  ],
  "many large patterns": [
    () => published(typed({ anyOf: times(9000, () => ({ pattern: "a{9000}" })) })),
    WORK,
  ],
  "many Unicode properties": [
    () =>
      published(
        typed({ anyOf: times(1500, (n) => ({ pattern: `[${"\\p{L}".repeat(390)}]${n}` })) }),
      ),
    TIME,
  ],
  "every format on long texts": [
    async () => {
      const formats =
        "date time date-time duration uri uri-reference uri-template url email hostname ipv4 ipv6 regex uuid json-pointer json-pointer-uri-fragment relative-json-pointer";
      for (const format of formats.split(" "))
        for (const [start, unit] of [
          ["http://", "a"],
          ["a://", "a:"],
          ["#", "/"],
          ["{", "a."],
          ["P", "1"],
          ['"', "("],
        ])
          await checked({ format }, `${start}${unit.repeat(200_000)} \\`).catch(({ code }) => {
            if (code !== "invalid_input") throw new Error(format);
          });
      return "ended";
    },
    /^ended/,
  ],
  "unique numbers": [
    () =>
      checked(
        { uniqueItems: true },
        times(400_000, (n) => n),
      ),
    /^completed/,
  ],
  "unique objects": [
    () =>
      checked(
        { uniqueItems: true },
        times(150_000, (n) => ({ n })),
      ),
    /^completed/,
  ],
  "a long enum for a long list": [
    () =>
      checked(
        { items: { enum: times(100_000, (n) => n) } },
        times(400_000, () => 99_999),
      ),
    /^completed/,
  ],
  "a list in which nothing fits": [
    () =>
      checked(
        { anyOf: [{ contains: false }] },
        times(MIB, () => 0),
      ),
    MISFIT,
  ],
  "references that double": [() => checked(ref("d0"), 1, doubling(15, false)), MISFIT],
  "references that double, for each item": [
    () =>
      checked(
        { items: ref("d0") },
        times(400_000, (n) => n),
        doubling(15, true, "allOf"),
      ),
    TIME,
  ],
  "a recursive union, 60 levels deep": [
    () =>
      checked(
        ref("d0"),
        nested(60, (a) => ({ a, kind: 7 }), {}),
        tree,
      ),
    /^completed/,
  ],
  "the same with `unevaluatedProperties`": [
    () =>
      checked(
        ref("d0"),
        nested(60, (a) => ({ a, kind: 7 }), {}),
        { d0: { ...tree.d0, unevaluatedProperties: false } },
      ),
    /^completed/,
  ],
  "the deepest schema on the deepest value and path": [
    () =>
      ended(typed(ref("d0"), deepest, { a: task({ with: $(`x${".a".repeat(62)}`) }) }), {
        x: nested(62, (a) => ({ a }), 1),
      }),
    /^completed/,
  ],
  "a loop of references": [
    () => published(typed(ref("a"), { a: { not: ref("b") }, b: { allOf: [ref("a")] } })),
    /back to itself/,
  ],
  "a long chain of references": [
    () =>
      published(typed(ref("d0"), { ...named(30_000, (n) => ref(`d${n + 1}`), "d"), d30000: true })),
    /More than 32 schemas/,
  ],
  "a path through references that double": [
    () =>
      published(
        typed(ref("d0"), doubling(14, { properties: { a: ref("d0") } }, "allOf"), {
          a: task({ with: $("x.a.a.a.a") }),
        }),
      ),
    WORK,
  ],
  "a path of a million keys": [
    () => published(typed(ref("d0"), deepest, { a: task({ with: $(`x${".a".repeat(MIB)}`) }) })),
    /64 levels/,
  ],
  "a map whose items are each dear to check": [
    () => {
      const document = doc({ m: map("a"), a: task() }, ["m > end", "a > join"], {
        fields: { item: { pattern: "(a?){2000}$" } },
      });
      return ended(document, { items: times(9000, () => "a".repeat(400)) });
    },
    TIME,
  ],
  "a glob from state": [
    () =>
      ended(routed({ text: { $glob: $("out") } }), {
        text: "a".repeat(MIB),
        out: `*${"a".repeat(99_999)}b`,
      }),
    TIME,
  ],
  "a long part from state": [
    () =>
      ended(routed({ text: { $contains: $("out") } }), {
        text: "a".repeat(2 * MIB),
        out: `${"a".repeat(MIB / 2)}b${"a".repeat(MIB / 2)}`,
      }),
    TIME,
  ],
  "a wide object in a long list": [
    () =>
      ended(routed({ out: { $in: $("items") } }), {
        out: named(50_000, () => 1),
        items: times(99_000, () => ({})),
      }),
    TIME,
  ],
  "a template that repeats a long text": [
    () =>
      ended(chain({ a: task({ with: { $text: "{{text}}".repeat(9999) } }) }), {
        text: "a".repeat(MIB),
      }),
    /^too_large/,
  ],
  "a payload that repeats the state": [
    () =>
      ended(chain({ a: gate(undefined, { with: times(9999, () => $("*")) }) }), {
        text: "a".repeat(MIB),
      }),
    /^too_large/,
  ],
  "a text's length, many times": [
    () =>
      ended(chain({ a: task({ with: { $text: "{{text.length}}".repeat(99_999) } }) }), {
        text: "é".repeat(MIB),
      }),
    TIME,
  ],
  "a state that doubles": [
    () =>
      ended(
        doc({ a: set({ out: [$("out"), $("out")] }, { maxVisits: 60 }) }, [
          "a > a",
          "a:exhausted > end",
        ]),
        { out: 1 },
      ),
    /^too_large/,
  ],
  "a body of empty objects": [
    () => parseJson(Buffer.from(`[${"{},".repeat(1.3e6)}1]`)),
    /250000 objects/,
  ],
  "a request with a long list of faults": [
    () => parse(bulkRequest, { status: times(MIB, () => "") }, "invalid_request"),
    /status\.0/,
  ],
  "a request with many keys at fault": [
    () =>
      parse(
        migrateRequest,
        { version: "0".repeat(64), nodes: named(200_000, () => 1) },
        "invalid_request",
      ),
    /at most 2000/,
  ],
  "a document of empty edges": [
    () => published({ ...chain({ a: task() }), edges: times(199_000, () => ({})) }),
    /edges\.0/,
  ],
  "a document of bad addresses": [
    () => published(chain({ a: gate(undefined, { except: times(199_000, () => "") }) })),
    /too many faults|except\.0/,
  ],
  "a document of bad schemas": [
    () => published(chain({ a: task() }, { fields: named(99_000, () => 1) })),
    /too many faults/,
  ],
  "a document of many fields": [
    () =>
      published(chain({ a: set(named(30_000, () => 1)) }, { fields: named(30_000, () => ({})) })),
    /^accepted/,
  ],
  "many exits, each with an edge": [
    () =>
      published(
        doc({ a: task({ exits: times(30_000, (n) => `e${n}`) }) }, [
          "a > end",
          ...times(30_000, (n) => `a:e${n} > end`),
        ]),
      ),
    WORK,
  ],
  "many edges that lead nowhere": [
    () =>
      published(
        doc(
          { a: task() },
          times(50_000, (n) => `a > n${n}`),
        ),
      ),
    /over 2000 findings/,
  ],
  "lanes that all share one long flow": [
    () => {
      const nodes = named(1999, () => task());
      return published(
        doc({ fork: parallel(times(90_000, (n) => `n${n % 1999}`)), ...nodes }, [
          "fork > end",
          [...Object.keys(nodes), "join"].join(" > "),
        ]),
      );
    },
    WORK,
  ],
  "1,999 lanes, each after the one before": [
    () =>
      published(
        lanesOf(
          times(1999, (n) => ({ start: `n${n}`, after: n ? [`n${n - 1}`] : [] })),
          named(1999, () => set({ n: 1 })),
        ),
      ),
    /^accepted/,
  ],
  "500 lanes, each after all before": [
    () =>
      published(
        lanesOf(
          times(500, (n) => ({ start: `n${n}`, after: times(n, (m) => `n${m}`) })),
          named(500, () => set({ n: 1 })),
        ),
      ),
    /^accepted/,
  ],
  "2,000 effects with no gate": [
    () => published(chain(named(2000, () => pay()))),
    /without approval/,
  ],
  "1,000 gates, all before their 1,000 effects": [
    () =>
      published(chain({ ...named(1000, (n) => gate(`n${n}`), "g"), ...named(1000, () => pay()) })),
    /^accepted/,
  ],
  "2,000 nodes that each lead back to every tenth": [
    () => {
      const back = times(2000, (n) =>
        times(10, (m) => ({ from: `n${n}`, to: `n${(n * (m + 2)) % 2000}`, when: { n: m } })),
      ).flat();
      const document = chain(named(2000, () => task()));
      return published({ ...document, edges: [...back, ...document.edges] });
    },
    /for ever|findings/,
  ],
  "subgraphs 64 deep, with long names": [
    () =>
      published(
        nested(
          63,
          (inner) => chain({ ["x".repeat(64)]: subgraph(inner) }),
          chain(named(1900, () => task())),
        ),
      ),
    /metrics/,
  ],
  "a form of references that multiply": [
    async () => {
      const $defs = { d: { type: "object", properties: named(3000, () => ref("d")) } };
      return shown(typed(ref("d"), $defs, { a: asking }));
    },
    /^\d{3,4} controls/,
  ],
  "a form of lists in lists": [
    () =>
      shown(
        typed(
          nested(50, (items) => ({ type: "array", items }), { type: "boolean" }),
          undefined,
          { a: asking },
        ),
      ),
    /^\d{3,4} controls/,
  ],
};

const asking = { kind: "ask", title: "?", ask: [{ to: [ann] }], into: "x" };

async function shown(document) {
  const rig = new Rig(document).start();
  const [{ id }] = (await rig.read()).waits;
  return `${controlsOf(formOf(rig.operations.approval(id))).length} controls`;
}

if (import.meta.main) {
  const { effort } = limits;
  for (const [name, [work, words]] of Object.entries(cases)) {
    limits.effort = words === TIME ? effort / 20 : effort;
    const said = await (async () => work())().catch((error) =>
      error.code ? error.message : `crashed: ${error.stack}`,
    );
    console.log(JSON.stringify([name, said]));
  }
}
