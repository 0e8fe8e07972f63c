// Documents, conditions, templates and durations: each is accepted or refused by name.
import { harness } from "edgeweave/testing";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { after, durationSchema } from "../../src/base/duration.ts";
import { EdgeweaveError, orRefusal } from "../../src/base/errors.ts";
import { toJson } from "../../src/base/json.ts";
import { limits } from "../../src/base/limits.ts";
import { compile } from "../../src/graph/check/compile.ts";
import { conditionProblem, holds } from "../../src/graph/condition.ts";
import { resolve, valueProblem } from "../../src/graph/values.ts";
import { graphOf } from "../../src/graph/version.ts";
import { conditionInWords } from "../../src/graph/words.ts";
import { diff } from "../../src/views/diff/diff.ts";
import { drawing } from "../../src/views/drawing/mermaid.ts";
import { deployed } from "../support/documents.ts";
import { forAll } from "../support/property.ts";
import { everything } from "./everything.ts";
import { edits, json, mutated, prototypes, spliced, splices, word } from "./hostile.ts";

const pristine = prototypes();
afterAll(() => expect(prototypes()).toEqual(pristine));

const original = graphOf(compile(everything, deployed));
const refusal = (error) => {
  if (!(error instanceof EdgeweaveError)) throw error;
};

/** Runs it with someone who says yes, and reads it in every way. */
async function runThrough(document, input) {
  const work = JSON.stringify(document).includes('"handler":"work"') ? { work: () => ({}) } : {};
  const world = harness(document, { handlers: work });
  const thread = await world.start(input);
  await thread.send({ name: "go", data: input.out ?? null }).catch(refusal);
  for (let round = 0; round < 3; round++) {
    const [open] = await thread.approvals();
    if (open)
      await (open.kind === "ask" ? thread.answer(input.out ?? {}) : thread.approve()).catch(
        refusal,
      );
    await world.advance("1s");
  }
  await Promise.all([thread.history(), thread.record(), thread.drawing()]);
  expect(await thread.replay()).toMatchObject({ same: true });
  return thread.read();
}

test("the document that is mangled runs to its end as it is", async () => {
  expect(await runThrough(everything, {})).toMatchObject({
    status: "completed",
    verdict: "passed",
  });
});

test("a mangled document is refused with findings, or is stable, can be shown, and runs", async () => {
  let accepted = 0;
  await forAll(800, [edits], async (changes) => {
    const document = mutated(everything, changes);
    const version = orRefusal(() => compile(document, deployed));
    if (version instanceof EdgeweaveError) {
      expect([version.code, version.body.findings.length > 0]).toEqual(["invalid_graph", true]);
      return;
    }
    accepted++;
    expect(compile(JSON.parse(version.text), deployed)).toEqual(version);
    drawing(graphOf(version));
    diff(original, graphOf(version));
    await runThrough(document, {}).catch(refusal);
  });
  expect(accepted).toBeGreaterThan(25);
});

test("any value in state comes back as it went in", () =>
  forAll(40, [json], async (value) => {
    const { state } = await runThrough(everything, { out: value, any: value });
    expect(JSON.stringify(state.any)).toBe(JSON.stringify(value));
  }));

const viewOf = (state) => ({
  fields: Object.keys(state),
  get: (field) => (Object.hasOwn(state, field) ? state[field] : undefined),
});
const views = fc.record({ n: json, text: word, out: json }).map(viewOf);

test("a mangled condition is refused, or is true, false or undecidable by name", () => {
  const valid = {
    $or: [{ n: { $gt: 1, $lte: { $state: "out" } } }, { $not: { text: { $glob: "a*" } } }],
    $and: [{ "out.0": { $exists: true } }, { out: { $contains: "n" } }, { n: { $in: [1, {}] } }],
  };
  return forAll(3000, [edits, views], async (changes, view) => {
    const condition = mutated(valid, changes);
    if (conditionProblem(condition)) return;
    const result = orRefusal(() => holds(condition, view));
    expect([true, false, "missing_value", "wrong_type"]).toContain(result.code ?? result);
    expect(conditionInWords(condition)).not.toBe("");
  });
});

test("$glob and $contains agree with RegExp and includes", () => {
  const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  return forAll(
    2000,
    [textOf("a", "b", "😀", "*"), textOf("a", "😀", "*", "?")],
    async (text, glob) => {
      const asRegExp = new RegExp(`^${glob.replaceAll("?", ".").replaceAll("*", ".*")}$`, "u");
      expect(holds({ text: { $glob: glob } }, viewOf({ text }))).toBe(asRegExp.test(text));
      const [whole, part] = [text, glob].map((one) => "a".repeat(198) + one);
      expect(holds({ text: { $contains: part } }, viewOf({ text: `a${whole}` }))).toBe(
        `a${whole}`.includes(part),
      );
    },
  );
});

test("a mangled value is refused, or gives JSON, or lacks a value by name", () => {
  const valid = {
    a: [{ $state: "out" }, { $text: "{{n}} {{ text.length }}" }],
    b: { $literal: { $x: 1 } },
  };
  return forAll(3000, [edits, views], async (changes, view) => {
    const value = mutated(valid, changes);
    if (valueProblem(value)) return;
    const result = orRefusal(() => resolve(value, view) ?? null);
    if (result instanceof EdgeweaveError) expect(result.code).toBe("missing_value");
    else expect(JSON.stringify(toJson(result, "value"))).toBe(JSON.stringify(result));
  });
});

test("text from state is never expanded in its turn", () =>
  forAll(500, [word, word], async (a, b) => {
    const text = `${a}$&{{n}}${b}`;
    expect(resolve({ $text: "<{{text}}>" }, viewOf({ text, n: 1 }))).toBe(`<${text}>`);
  }));

test("a mangled duration is refused, or is a whole time within the limit", () => {
  const valid = fc.constantFrom(
    "250ms",
    "1.5s",
    "3650d",
    `${"9".repeat(400)}h`,
    `0.${"0".repeat(400)}1m`,
  );
  const given = fc.oneof(
    json,
    valid,
    fc.tuple(valid, splices).map((two) => spliced(...two)),
  );
  return forAll(2000, [given], async (text) => {
    const { success, data } = durationSchema.safeParse(text);
    if (success)
      expect(after(0, data)).toSatisfy(
        (ms) => Number.isInteger(ms) && ms > 0 && ms <= limits.durationMs,
      );
  });
});
