import { runInDurableObject } from "cloudflare:test";

/**
 * Holds code inside an object until the test lets it go on. Under Vitest, workerd resumes a promise
 * in the context that resolves it, so each waiter is woken from inside its own object. Nothing can
 * wake the test in that way, which is why it looks at `reached` instead.
 */
export class Latch {
  reached = false;
  #isOpen = false;
  readonly #waiting = [];

  /** `stub` makes a stub for the object that calls this, since one is only good where it was made. */
  async pass(stub) {
    this.reached = true;
    if (!this.#isOpen) await new Promise((wake) => this.#waiting.push({ stub, wake }));
  }

  async open() {
    this.#isOpen = true;
    for (const { stub, wake } of this.#waiting.splice(0))
      await runInDurableObject(stub(), () => wake());
  }
}
