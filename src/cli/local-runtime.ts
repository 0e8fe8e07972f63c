// A Worker on workerd, with the bindings of its wrangler.toml and its storage on disk.
import { createRequire } from "node:module";
import { type BuildOptions, build } from "esbuild";
import type { Miniflare, MiniflareOptions, V4WorkerOptions } from "miniflare";
import { messageOf } from "../base/errors.ts";
import { Stop } from "./exit.ts";

export const bundling = (main: string) =>
  ({
    entryPoints: [main],
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    logLevel: "silent",
  }) satisfies BuildOptions;

export const bundle = async (main: string): Promise<string> =>
  (await build(bundling(main))).outputFiles[0]?.text ?? "";

export interface LocalOptions {
  port: number;
  /** The storage folder. */
  data: string;
  settings: Record<string, string>;
  log?: (line: string) => void;
}

function wranglerBeside(config: string): string {
  try {
    return createRequire(config).resolve("wrangler");
  } catch {
    throw new Stop('wrangler is not installed here. Run "npm install --save-dev wrangler".');
  }
}

/**
 * Explains why the runtime did not start. workerd has logged the cause by now, and Miniflare's error
 * only repeats it as JSON.
 */
function failureOf(error: unknown, port: number): Stop {
  const message = messageOf(error);
  if (/address already in use|EADDRINUSE/i.test(message))
    return new Stop(
      `Port ${port} is in use. Choose another with PORT=… npm start, or edgeweave dev --port.`,
    );
  const threw = message.includes("Uncaught ");
  return new Stop(threw ? "The Worker threw that error as it started." : message.split("\n"), "no");
}

/** A project's Worker, as the project's own wrangler reads it. */
export class LocalWorker {
  readonly main: string;
  /** The Worker's variables, from `vars` and `.dev.vars`. */
  readonly variables: Record<string, unknown>;
  /** The Worker's crons, from `[triggers]`. */
  readonly crons: string[];
  readonly #worker: V4WorkerOptions;
  readonly #miniflare: typeof import("miniflare");
  #script = "";

  /** `config` is the absolute path of a wrangler.toml or wrangler.jsonc. */
  constructor(config: string) {
    const require = createRequire(wranglerBeside(config));
    const wrangler: typeof import("wrangler") = require("wrangler");
    // This loads Wrangler's own copy of Miniflare, which is the one that understands Wrangler's
    // options.
    this.#miniflare = require("miniflare");
    const { main, workerOptions } = wrangler.unstable_getMiniflareWorkerOptions(config);
    if (!main) throw new Stop(`${config} has no "main", which names the Worker's file.`);
    const { modulesRules: _, ...worker } = workerOptions;
    this.main = main;
    this.#worker = worker as V4WorkerOptions;
    this.crons = wrangler.unstable_readConfig({ config }).triggers.crons ?? [];
    this.variables = this.#worker.bindings ?? {};
  }

  /** The script that the Worker serves. */
  get script(): string {
    return this.#script;
  }

  #options(
    script: string,
    { port, data, settings, log = console.log }: LocalOptions,
  ): MiniflareOptions {
    return this.#miniflare.convertV4MiniflareOptions({
      ...this.#worker,
      // Stored threads are found by this name, so it must not follow the Worker's own.
      name: "edgeweave",
      modules: true,
      script,
      bindings: { ...this.#worker.bindings, ...settings },
      host: "127.0.0.1",
      port,
      cf: false,
      resourcePersistencePath: data,
      handleStructuredLogs: ({ message }) => log(message),
    });
  }

  async serve(options: LocalOptions, main = this.main): Promise<Miniflare> {
    this.#script = await bundle(main);
    const runtime = new this.#miniflare.Miniflare(this.#options(this.#script, options));
    await runtime.ready.catch(async (error: unknown) => {
      await runtime.dispose().catch(() => {});
      throw failureOf(error, options.port);
    });
    return runtime;
  }

  /**
   * Replaces the Worker `before` with this one. If this one does not start, the method throws and
   * `before` serves again.
   */
  async reload(
    runtime: Miniflare,
    script: string,
    options: LocalOptions,
    before: LocalWorker = this,
  ): Promise<void> {
    await runtime.setOptions(this.#options(script, options)).catch(async (error: unknown) => {
      await runtime.setOptions(before.#options(before.#script, options));
      throw failureOf(error, options.port);
    });
    this.#script = script;
  }
}
