export { scripted } from "../models/scripted.ts";
export type { HandlerCall, TestContext } from "./calls.ts";
export { type Recording, recordedCalls, replay } from "./exported.ts";
export { type Harness, type HarnessOptions, harness } from "./harness.ts";
export type { TestThread } from "./test-thread.ts";
