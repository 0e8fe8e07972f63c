// Server-sent events, followed across the connections that the server closes or the network drops.
import { EventSourceParserStream } from "eventsource-parser/stream";
import { EdgeweaveError } from "../base/errors.ts";
import { limits } from "../base/limits.ts";
import { isType, type Sent, type Transport } from "./transport.ts";
import type { ServerEvent } from "./types.ts";

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
  });
}

export async function* follow(
  transport: Transport,
  name: string,
  sent: Sent,
): AsyncGenerator<ServerEvent> {
  const resume: Record<string, string> = {};
  let retryMs: number = limits.reconnectMs;
  let wasThere = false;
  const onRetry = (ms: number): void => {
    retryMs = ms;
  };
  // A server that never answered is not tried again.
  for (let tries = 0; ; await pause(retryMs * (1 + Math.random() / 2), sent.signal)) {
    try {
      const response = await transport.send(name, sent, resume);
      if (response.status === 204) return;
      if (!response.body || !isType(response, "text/event-stream"))
        throw transport.strange(response);
      tries = limits.reconnects;
      wasThere = true;
      const messages = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream({ onRetry }));
      for await (const { event = "message", id, data } of messages) {
        if (id) resume["last-event-id"] = id;
        yield { event, id, data: transport.parse(data, response) };
        if (event === "end") return;
      }
    } catch (thrown) {
      const error = thrown instanceof EdgeweaveError ? thrown : transport.lost(thrown, sent.signal);
      if (wasThere && error instanceof EdgeweaveError && error.code === "unknown_thread")
        return yield { event: "end", data: { status: "deleted" } };
      const isLost = error instanceof EdgeweaveError && error.code === "no_answer";
      if (!isLost || tries-- === 0) throw error;
    }
  }
}
