import { Findings, type Located } from "../exit.ts";
import { named } from "../names.ts";
import { answer } from "../output.ts";
import { apiOf } from "../server.ts";
import { sayJson, sayText } from "../terminal.ts";
import { command, remote } from "./command.ts";
import { FILES, json, worker } from "./options.ts";

const check = command(
  "check",
  "Check graphs with no server, and name the line of each finding",
  "check graphs/*.yaml",
  "check src/refunds.ts",
  "check refunds.json --worker src/worker.ts",
)
  .argument("<files...>", FILES)
  .addOption(worker())
  .addOption(json())
  .action(async (files, options) => {
    const { adviseOn, checked, graphsIn, handlersOf } = await import("../files/graphs.ts");
    const handlers = await handlersOf(options.worker);
    const passed: { file: string; graph: string; version: string }[] = [];
    const found: Located[] = [];
    const keep = (error: unknown): [] => {
      if (!(error instanceof Findings)) throw error;
      found.push(...error.findings);
      return [];
    };
    for (const file of files) {
      for (const source of await graphsIn(file).catch(keep)) {
        try {
          const { graph, version } = checked(source, handlers);
          passed.push({ file: source.file, graph, version });
        } catch (error) {
          keep(error);
        }
      }
    }
    adviseOn(found, options.worker);
    if (found.length > 0) throw new Findings(found);
    const lines = passed.map((one) => `${one.file}: ${named(one)} passes.`);
    answer(options, passed, lines);
  });

const draw = remote(
  "draw",
  "Draw a graph, or a thread's way through it, as Mermaid",
  "draw refunds.yaml > refunds.mmd",
  "draw refunds@release",
  "draw --thread order-42",
)
  .argument("<graph>", "a file, or GRAPH@VERSION on the server")
  .option("--thread", "the argument is a thread's id")
  .addOption(worker())
  .action(async (name, options) => {
    const ofGraph = async (): Promise<string> => {
      const { graphAt } = await import("../files/graphs.ts");
      return (await import("../../views/drawing/mermaid.ts")).drawing(await graphAt(name, options));
    };
    const mermaid = await (options.thread
      ? apiOf(options).text("GET /threads/:id/drawing", { params: { id: name } })
      : ofGraph());
    if (options.json) sayJson({ mermaid });
    else sayText(mermaid);
  });

const schema = command(
  "schema",
  "Print the JSON Schema of a graph document, for editors",
  "schema > graph.schema.json",
).action(async () => {
  const { documentJsonSchema } = await import("../../openapi/json-schema.ts");
  sayJson(documentJsonSchema());
});

export const documentCommands = [check, draw, schema];
