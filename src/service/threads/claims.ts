// What a thread asks of its graph's Registry when it needs a key, and what a start is answered.
import type { Json } from "../../base/json.ts";

export interface Claim {
  id: string;
  created: boolean;
  /** The start was dropped, and `id` is the thread that was live. */
  dropped?: true;
}

export interface Terms {
  /** Whether a live thread keeps the key. */
  spare: boolean;
  /** The start's place in its sender's own order, which deliveries may not keep. */
  order?: Json;
}

/** The terms of a fork or a migrated thread. */
export interface Inheritance extends Pick<Terms, "order"> {
  /** The thread that it descends from, and that is no fork. */
  origin: { id: string; startedAt: number };
  /** Whether its parent has had this same key. */
  isInherited: boolean;
}
