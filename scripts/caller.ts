// The outside's requests to a runtime that may be killed at any moment.
import { type Api, connect } from "../src/client/index.ts";
import type { Runtime } from "./tickets-runtime.ts";

export const PATIENCE_MS = 120_000;

export class Caller {
  readonly api: Api;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, token: string) {
    this.#runtime = runtime;
    this.api = connect({ url: runtime.url, token, fetch: (url, init) => this.#fetch(url, init) });
  }

  /** Sends again when a kill takes the connection, as a webhook's sender does. */
  async #fetch(url: string | URL, init: RequestInit): Promise<Response> {
    for (let tries = 1; ; ) {
      const kills = await this.#runtime.serving();
      try {
        const response = await fetch(url, { ...init, signal: AbortSignal.timeout(PATIENCE_MS) });
        return new Response(await response.text(), response);
      } catch (error) {
        if (kills === (await this.#runtime.serving()) && tries++ === 3) throw error;
      }
    }
  }

  /** A request outside the API. Any refusal is thrown. */
  async send(path: string, init: RequestInit = {}): Promise<{ status: number; text: string }> {
    const url = new URL(path, this.#runtime.url);
    const response = await this.#fetch(url, init);
    const [status, text] = [response.status, await response.text()];
    if (response.ok) return { status, text };
    throw new Error(`${url.pathname} gave ${status}: ${text}`);
  }

  /** Opens an approval's page, and presses one of its buttons. */
  async press(link: string, approved: boolean): Promise<void> {
    const hash = /name="hash" value="(\w+)"/.exec((await this.send(link)).text)?.[1] ?? "";
    const body = new URLSearchParams({ hash, decision: approved ? "approve" : "reject" });
    await this.send(link, { method: "POST", body });
  }
}

export async function pooled<Item, Result>(
  items: Item[],
  atOnce: number,
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item, index);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return results;
}

/** Prints a run's figures, and the first of its violations. */
export function report(figures: Record<string, string>, violations: string[]): void {
  for (const [name, value] of Object.entries({ ...figures, Violations: violations.length }))
    console.log(name.padEnd(12) + value);
  for (const violation of violations.slice(0, 20)) console.error(violation);
  process.exitCode = violations.length > 0 ? 1 : 0;
}
