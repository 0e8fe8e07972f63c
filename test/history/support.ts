import { expect } from "vitest";
import { compile } from "../../src/graph/check/compile.ts";
import { remember } from "../../src/graph/version.ts";
import { deployed } from "../support/documents.ts";

/** Makes a document's version known, as publishing does, and gives its hash. */
export const publish = (document) => remember(compile(document, deployed)).version.version;

/** Migrates a thread to the version that `document` is. */
export const moved = (thread, document, more) =>
  thread.migrate({ version: publish(document), ...more });

export const exported = async (thread) => new Response(await thread.export()).text();

/** The body of the error that `request` is refused with. */
export const refusal = (request) =>
  request.then(
    () => "It was not refused.",
    (error) => error.body ?? error,
  );

export const refused = (code, words) => ({ code, message: expect.stringContaining(words) });

/** Each start of a handler by one thread. */
export const callsOf = (world, { id }) => world.calls.filter(({ thread }) => thread === id);
export const calledBy = (world, thread) => callsOf(world, thread).map(({ node }) => node);

/** The number of the `nth` step at a node. */
export const stepAt = async (thread, label, nth = 0) =>
  (await thread.history()).filter(({ node }) => node === label)[nth].step;

/** Each wait as `kind@node`. */
export const waitsOf = async (thread) =>
  (await thread.read()).waits.map(({ kind, node }) => `${kind}@${node}`);
