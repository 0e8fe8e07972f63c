import { Buffer } from "node:buffer";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { checkFormat } from "../base/errors.ts";
import { limits } from "../base/limits.ts";
import { Graph } from "./graph.ts";

/** One immutable version of a graph. */
export interface Version {
  graph: string;
  /** The SHA-256 of `text`. */
  version: string;
  /** The canonical document, with its defaults filled in. */
  text: string;
  packed?: undefined;
}

/** A version whose text is compressed, since each new thread is sent a copy and stores it. */
export interface PackedVersion extends Pick<Version, "graph" | "version"> {
  /** The text, deflated and in base64. An object that still runs 0.1.0 reads it under this name. */
  text: string;
  packed: true;
}

export type AnyVersion = Version | PackedVersion;

interface Entry {
  version: Version;
  packed?: PackedVersion;
  graph?: Graph;
}

/** A document shorter than this fits a page of storage as it is. */
const PACKED_FROM = 2048;

/** Requests and threads share an isolate, and so one copy of a version. The least recently used go first. */
const recent = new Map<string, Entry>();
let recentLength = 0;

function unpacked(given: AnyVersion): Version {
  if (!given.packed) return given;
  const { graph, version, text } = given;
  return { graph, version, text: inflateRawSync(Buffer.from(text, "base64")).toString() };
}

/** Returns the cache's entry for a version, and adds one if there is none. */
export function remember(version: AnyVersion): Entry {
  const entry = recent.get(version.version) ?? { version: unpacked(version) };
  if (!recent.delete(version.version)) recentLength += entry.version.text.length;
  for (const [oldest, old] of recent) {
    if (recentLength <= limits.cachedGraphLength) break;
    recent.delete(oldest);
    recentLength -= old.version.text.length;
  }
  recent.set(version.version, entry);
  return entry;
}

export const recall = (hash: string): Version | undefined => recent.get(hash)?.version;

export function graphOf(version: AnyVersion): Graph {
  if (recent.get(version.version)?.graph) return remember(version).graph as Graph;
  // The text is parsed before it is cached, so that a bad copy cannot spoil the version for other threads.
  const plain = recall(version.version) ?? unpacked(version);
  const document = JSON.parse(plain.text);
  if (document.format !== 1) checkFormat("graph document", document.format, 2);
  const graph = new Graph(document);
  remember(plain).graph = graph;
  return graph;
}

/** Returns the form of a version to send and to store: packed if it is long, and otherwise plain. */
export function compact(given: AnyVersion): AnyVersion {
  const entry = remember(given);
  const { graph, version, text } = entry.version;
  if (text.length < PACKED_FROM) return entry.version;
  entry.packed ??= { graph, version, text: deflateRawSync(text).toString("base64"), packed: true };
  return entry.packed;
}
