// A thread's events as a stream. An event's id is the number of the last step that was sent.

import { Buffer } from "node:buffer";
import { messageOf } from "../../base/errors.ts";
import { movesByItself } from "../../core/status.ts";
import { checked, watchRequest } from "../requests.ts";
import type { Invoke } from "./operations.ts";
import { serverEvent } from "./streams.ts";
import { watch } from "./watch.ts";

/** On the id of an `end`. A browser reconnects by itself, and is told to stop unless there is news. */
const ENDED = ".end";
/** Each look is a subrequest, of which a request may make only so many. The reader then resumes. */
const LOOKS = 500;

/** `null` stands for 204, which ends an `EventSource`. */
export async function liveEvents(
  invoke: Invoke,
  id: string,
  lastId: string,
): Promise<ReadableStream<Uint8Array> | null> {
  const ended = lastId.endsWith(ENDED);
  let { after } = checked(watchRequest, { after: ended ? lastId.slice(0, -ENDED.length) : lastId });
  const first = await invoke(id, "news", after, 0);
  if (ended && first.items.length === 0 && !movesByItself(first.status)) return null;
  const events = watch(invoke, id, after, first);
  let looks = 0;
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await events.next().catch((error: unknown) => {
        // The stream closes, and a reader who resumes it is told the cause if that lasts.
        console.error({ event: "watch_failed", thread: id, error: messageOf(error) });
        return { done: true, value: undefined };
      });
      if (done || (!value && ++looks >= LOOKS)) return stream.close();
      if (value?.event === "step") after = value.data.step;
      const mark = `${after}${value?.event === "end" ? ENDED : ""}`;
      stream.enqueue(value ? serverEvent(value.event, value.data, mark) : Buffer.from(":\n\n"));
    },
    cancel: () => void events.return(undefined),
  });
}
