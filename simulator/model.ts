// A stand-in for a careless model. It repeats a call, splits a payment into many that a rule would
// pass, breaks off in its arguments, and goes silent after a result.
import type { LanguageModelV4, LanguageModelV4StreamPart as Part } from "@ai-sdk/provider";
import { type Cue, type Line, scripted } from "../src/models/index.ts";
import { TOOL } from "./graphs/agent.ts";
import { AMOUNTS } from "./graphs/state.ts";
import type { Simulation } from "./simulation.ts";
import type { Witness } from "./witness.ts";

/** The id of a call whose arguments broke off, and of which the provider's package gives `{}`. */
const CUT = "cut";
const CUT_ARGUMENTS = '{"invoice":';

function lineFor({ results }: Cue, simulation: Simulation, witness: Witness): Line {
  const { random } = simulation;
  // Each invoice is new, so two payments of one can only come from one reply.
  const call = (amount: number) => {
    const invoice = witness.next();
    witness.invoices.set(invoice, amount);
    return { name: TOOL.name, input: { invoice, amount } };
  };
  const [small] = AMOUNTS;
  const habits = {
    pays: () => ({ calls: [call(random.pick(AMOUNTS))] }),
    "repeats a call": () => ({ calls: Array(2).fill(call(random.pick(AMOUNTS))) }),
    "splits a payment": () => ({ calls: [call(small), call(small), call(small)] }),
    "pays a little more": () => ({ calls: [call(small)] }),
    "truncates arguments": () => ({
      calls: [
        { name: TOOL.name, ...random.pick([{ input: CUT_ARGUMENTS }, { input: {}, id: CUT }]) },
      ],
    }),
    "goes silent": () => "",
    answers: () => "Paid.",
  };
  const habit: keyof typeof habits =
    results.length === 0
      ? random.pick(["pays", "repeats a call", "splits a payment", "truncates arguments"])
      : random.pick([
          "goes silent",
          "answers",
          results.length < 3 ? "pays a little more" : "answers",
        ]);
  simulation.count(`model: ${habit}`);
  const line = habits[habit]();
  simulation.trace("the model", habit, line);
  return line;
}

/** OpenRouter's package streams the arguments as they come, and ends with `{}` if they are not JSON. */
function addDeltas(part: Part, parts: TransformStreamDefaultController<Part>): void {
  if (part.type === "tool-call" && part.toolCallId === CUT) {
    parts.enqueue({ type: "tool-input-start", id: CUT, toolName: part.toolName });
    parts.enqueue({ type: "tool-input-delta", id: CUT, delta: CUT_ARGUMENTS });
    parts.enqueue({ type: "tool-input-end", id: CUT });
  }
  parts.enqueue(part);
}

/** `reach` stands for the way to the provider, which may be slow or fail. */
export function carelessModel(
  simulation: Simulation,
  witness: Witness,
  reach: () => Promise<void>,
): LanguageModelV4 {
  const model = scripted((cue) => reach().then(() => lineFor(cue, simulation, witness)));
  return {
    ...model,
    async doStream(options) {
      const { stream } = await model.doStream(options);
      return { stream: stream.pipeThrough(new TransformStream({ transform: addDeltas })) };
    },
  };
}
