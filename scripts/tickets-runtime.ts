// The example Worker as `npm start` serves it, in a process group of its own so that it can be killed.

import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

/** Listens on a free port of the loopback address, and gives the port. */
export async function listen(server: Server): Promise<number> {
  // Closing an idle connection would race the runtime's next use of it, and look like a lost reply.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Below the range that the system hands out, so that no other socket is given it between two boots. */
export async function sparePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return sparePort();
    throw error;
  }
  await once(probe.close(), "close");
  return port;
}

export class Runtime {
  readonly url: string;
  /** A temporary folder, kept across restarts and removed by `close`. */
  readonly data = mkdtempSync(join(tmpdir(), "edgeweave-"));
  /** All that the runtime has printed. */
  output = "";
  readonly #port: number;
  readonly #settings: Record<string, string>;
  #child: ChildProcess | undefined;
  #restarts = Promise.resolve(0);

  private constructor(port: number, settings: Record<string, string>) {
    this.#port = port;
    this.#settings = settings;
    this.url = `http://127.0.0.1:${port}`;
    process.once("exit", this.#abandon);
  }

  static async start(settings: Record<string, string>): Promise<Runtime> {
    const runtime = new Runtime(await sparePort(), settings);
    await runtime.boot();
    return runtime;
  }

  /** Resolves when it serves. This sends the Worker no request. */
  boot(): Promise<void> {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(EDGEWEAVE|SHOP|TICKETS|RESEND|SLACK)_/.test(name),
    );
    const child = spawn(process.execPath, [join(import.meta.dirname, "serve.ts")], {
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
      env: {
        ...Object.fromEntries(inherited),
        ...this.#settings,
        PORT: String(this.#port),
        EDGEWEAVE_DATA: this.data,
      },
    });
    this.#child = child;
    const from = this.output.length;
    return new Promise((resolve, reject) => {
      const hear = (text: string): void => {
        this.output += text;
        if (this.output.includes("Edgeweave is serving", from)) resolve();
      };
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding("utf8").on("data", hear);
      child.on("error", reject);
      child.on("close", (code, signal) =>
        reject(new Error(`The runtime stopped (${signal ?? code}):\n${this.output.slice(from)}`)),
      );
    });
  }

  #signal(): void {
    const pid = this.#child?.pid;
    this.#child = undefined;
    try {
      if (pid) process.kill(-pid, "SIGKILL");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  }

  /** SIGKILL to the whole group, workerd included. */
  async kill(): Promise<void> {
    this.#signal();
    while (await isListening(this.#port)) await delay(10);
  }

  async restart(): Promise<void> {
    const restarted = this.kill().then(() => this.boot());
    this.#restarts = Promise.all([this.#restarts, restarted]).then(([count]) => count + 1);
    await this.#restarts;
  }

  /** Waits for a restart that is under way, and gives how many there have been. */
  serving(): Promise<number> {
    return this.#restarts;
  }

  /** A group of its own would otherwise outlive this process. */
  readonly #abandon = (): void => {
    this.#signal();
    rmSync(this.data, { recursive: true, force: true, maxRetries: 5 });
  };

  async close(): Promise<void> {
    await this.kill();
    process.off("exit", this.#abandon);
    this.#abandon();
  }
}
