// A tool is a small graph whose input is its arguments. So its gate is an ordinary approval, which
// the proof covers, and its title, `autoApprove` and `editable` speak of the arguments by name.
import type * as z from "zod";
import type { DocumentInput } from "../graph/document.ts";
import { toolFields, toolWrites } from "../graph/model-call.ts";
import type { Context } from "../runtime/handler.ts";
import type { BuiltGraph } from "./built.ts";
import { inlineNode, type Loose, type Place } from "./inline.ts";
import { jsonSchemaOf } from "./state.ts";
import type { ApprovalOptions, CallOptions, EffectOptions, Field } from "./types.ts";

/** What `tool.task`, `tool.effect` and `tool.graph` give, for an agent's `tools`. */
export interface Tool<Arguments = unknown> {
  /** Tells the model what the tool does, and when to use it. */
  readonly description: string;
  /** Returns the tool's graph, and the fields of that graph which go back to the agent. */
  define(
    name: string,
    place: Omit<Place, "state">,
  ): { graph: DocumentInput; returns: Record<string, string> };
  /** This property exists only to carry a type. */
  readonly arguments?: Arguments;
}

interface TaskTool<Input extends z.ZodObject>
  extends Pick<CallOptions<never, never, never, never>, "retry" | "timeout"> {
  description: string;
  input: Input;
}

interface EffectTool<Input extends z.ZodObject, Title extends string>
  extends TaskTool<Input>,
    Pick<EffectOptions<never, never, never, never>, "mode" | "onUnknown"> {
  /** Who is asked about each call's exact arguments. A destructive tool must have it. */
  approval?: Pick<
    ApprovalOptions<z.output<Input>, never, Title>,
    "title" | "ask" | "autoApprove" | "maxAutoApprovals" | "editable"
  >;
}

type Run<Input extends z.ZodObject, Result> = (
  input: z.output<Input>,
  context: Context,
) => Result | Promise<Result>;

type Undo<Input extends z.ZodObject, Result> = (
  input: z.output<Input>,
  result: Result,
  context: Context,
) => unknown;

const gateOf = ({ title, ...approval }: { title: string }): object => ({
  kind: "approval",
  ...approval,
  authorizes: "run",
  title: { $text: title },
  into: "_decision",
});

/** The part of a document that says what runs when. */
export type Wiring = { start: string; nodes: object; edges: object[] };

function wiringOf(run: object, gate: object | undefined): Wiring {
  const done = { from: "run", to: "end" };
  if (!gate) return { start: "run", nodes: { run }, edges: [done] };
  const expired = { from: "gate", on: "expired", to: "end", verdict: "rejected" };
  return {
    start: "gate",
    nodes: { gate, run },
    edges: [{ from: "gate", to: "run" }, expired, done],
  };
}

function inlineTool<Input extends z.ZodObject, Result>(
  kind: "task" | "effect",
  { description, input, approval, ...rest }: EffectTool<Input, string>,
  run: Run<Input, Result>,
  undo?: Undo<Input, Result>,
): Tool<z.input<Input>> {
  type Arguments = z.output<Input>;
  const define: Tool["define"] = (name, place) => {
    const given = jsonSchemaOf(name, input);
    const reads = Object.keys(given.properties);
    const returns = { _result: "_result", _decision: "_decision", _edited: "_edited" };
    const state = {
      ...given,
      properties: { ...given.properties, _result: {}, _decision: {}, _edited: {} },
    };
    const options: Loose = {
      ...rest,
      reads,
      writes: toolFields,
      undo:
        undo &&
        (({ _result, _edited, ...used }: Record<string, unknown>, context) =>
          undo(used as Arguments, _result as Result, context)),
    };
    const node = inlineNode({ ...place, state }, kind, options, async (used: Arguments, context) =>
      toolWrites<unknown>(await run(used, context), approval?.editable && used),
    );
    const gate = approval && gateOf(approval);
    const graph = { format: 1, id: name, state, input: reads, ...wiringOf(node, gate) };
    return { graph: graph as DocumentInput, returns };
  };
  return { description, define };
}

/**
 * What an agent may call. The model is shown whatever the function returns.
 *
 * @example
 * const search = tool.task({ description: "Search the web", input: z.object({ query: z.string() }) }, ({ query }) => find(query));
 */
export const tool = {
  /** A tool that only reads. */
  task: <Input extends z.ZodObject>(
    options: TaskTool<Input>,
    run: Run<Input, unknown>,
  ): Tool<z.input<Input>> => inlineTool("task", options, run),

  /** A tool that changes the world. `undo` comes last, since it takes its types from `run`. */
  effect: <Input extends z.ZodObject, Result, const Title extends string>(
    options: EffectTool<Input, Title>,
    run: Run<Input, Result>,
    undo?: Undo<Input, NoInfer<Result>>,
  ): Tool<z.input<Input>> => inlineTool("effect", options as EffectTool<Input, string>, run, undo),

  /** A whole graph, such as another agent. Its input is the arguments, and one of its fields the result. */
  graph: <State, Input>(
    built: BuiltGraph<State, Input>,
    options: { description: string; result: NoInfer<Field<State>> },
  ): Tool<Input> => ({
    description: options.description,
    define(_, { register }) {
      for (const entry of built.handlers) register(...entry);
      return { graph: built.document, returns: { _result: options.result } };
    },
  }),
};
