// The methods of the in-Worker client, read off a table of routes. A method takes the parameters of its
// route's path in order, then the query or the body, and then, for a change to a graph, `by`: a name for
// the graph's history.
import type * as z from "zod";
import { checked } from "../requests.ts";
import type { Call, Route } from "./route.ts";

type Entry = Route<never> & { name?: string };

interface ParamArguments {
  id: [id: string];
  version: [version: string];
  step: [step: number | string];
}

type PathArguments<Path> = Path extends `${infer Head}/${infer Tail}`
  ? [...PathArguments<Head>, ...PathArguments<Tail>]
  : Path extends `:${infer Name extends keyof ParamArguments}`
    ? ParamArguments[Name]
    : [];

type RequestArgument<Request> = [Request] extends [never]
  ? []
  : Record<never, never> extends Request
    ? [request?: Request]
    : [request: Request];

type Arguments<Path, One extends Entry> = [
  ...PathArguments<Path>,
  ...RequestArgument<Exclude<z.input<NonNullable<One["query" | "body"]>>, undefined>>,
  ...(Path extends `${"POST" | "PUT"} /graphs/${string}` ? [by?: string] : []),
];

type Without<Bound extends string[], All> = All extends [...Bound, ...infer Rest] ? Rest : never;

type Methods<Table extends Record<string, Entry>, Bound extends string[]> = {
  [Path in keyof Table as Extract<Table[Path]["name"], string>]: (
    ...args: Without<Bound, Arguments<Path, Table[Path]>>
  ) => Promise<Awaited<ReturnType<Table[Path]["run"]>>>;
};

type ServiceOf<Table extends Record<string, Entry>> =
  Extract<Table[keyof Table], { name: string }> extends { run(call: infer Given): unknown }
    ? Given[keyof Given & "service"]
    : never;

/** A base class that is annotated with this keeps its entries' comments in the package's declarations. */
export type ClassOf<Table extends Record<string, Entry>, Bound extends string[] = []> = new (
  service: ServiceOf<Table>,
  ...bound: Bound
) => Methods<Table, Bound>;

export const paramsIn = (path: string): string[] => path.match(/(?<=:)\w+/g) ?? [];

/** A class with a method for each route that has a `name`. `Bound` are the first parameters of every path. */
export function methodsOf<Table extends Record<string, Entry>, Bound extends string[] = []>(
  table: Table,
): ClassOf<Table, Bound> {
  class Base {
    readonly #service: unknown;
    readonly #bound: string[];

    constructor(service: unknown, ...bound: string[]) {
      this.#service = service;
      this.#bound = bound;
    }

    static {
      for (const [path, { name, query, body, run }] of Object.entries(table)) {
        if (!name) continue;
        const names = paramsIn(path);
        async function method(this: Base, ...given: unknown[]): Promise<unknown> {
          const args = [...this.#bound, ...given];
          const [request = {}, by] = args.slice(names.length);
          const call: Call<unknown, unknown> = {
            // Code inside the Worker needs no token, and may do everything.
            caller: { scopes: ["admin"], person: by as string | undefined },
            params: Object.fromEntries(names.map((one, at) => [one, args[at]])) as never,
            query: query && checked(query, request),
            body: body && checked(body, request),
          };
          return run({ ...call, service: this.#service } as never);
        }
        Object.defineProperty(Base.prototype, name, {
          value: method,
          writable: true,
          configurable: true,
        });
      }
    }
  }
  return Base as never;
}
