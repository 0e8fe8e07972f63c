// A graph's ledger in its Registry's storage. A change, its line of history and the alarm are one transaction.
import { checkFormat, EdgeweaveError } from "../../errors.ts";
import { same } from "../../graph/json.ts";
import type { Version } from "../../graph/version.ts";
import { deploy, first, type Ledger, type Move } from "../../releases/ledger.ts";
import { evalLack } from "../../releases/policy.ts";
import type { Author } from "../../releases/requests.ts";
import { addToHistory } from "./history.ts";
import { FORMAT, Mirror, type Released } from "./mirror.ts";
import { Shelf, type VersionView } from "./shelf.ts";

type Stored = Ledger & Released;

export class LedgerStore {
  readonly graph: string;
  readonly shelf: Shelf;
  readonly mirror: Mirror;
  readonly #storage: DurableObjectStorage;
  readonly #bundled: Version | undefined;

  constructor(graph: string, storage: DurableObjectStorage, bundled: Version | undefined) {
    this.graph = graph;
    this.shelf = new Shelf(graph, storage);
    this.mirror = new Mirror(graph, storage.kv, this.shelf);
    this.#storage = storage;
    this.#bundled = bundled;
  }

  #stored(): Stored | undefined {
    const stored = this.#storage.kv.get<Stored>("record");
    if (stored) checkFormat("graph", stored.format, FORMAT);
    return stored;
  }

  /**
   * Takes in the bundled version first, if the deploy changed it. Only this object's own code counts
   * for that, and it moves only with a deploy, so no old isolate can move a release.
   */
  #load(): Stored | undefined {
    const [stored, bundled] = [this.#stored(), this.#bundled];
    if (!bundled || stored?.bundled === bundled.version) return stored;
    return this.#storage.transactionSync(() => {
      if (!this.shelf.has(bundled.version)) this.#add(bundled, "deploy", {});
      const ledger = this.#stored() as Stored;
      this.commit(deploy(ledger, bundled.version, this.evalLack(ledger, bundled.version)));
      return this.#stored();
    });
  }

  #add(version: Version, source: VersionView["source"], author: Author): void {
    this.shelf.add(version, source, author);
    this.mirror.owe(version.version);
    if (!this.#stored()) this.commit(first(version.version), author);
    this.#wake();
  }

  #wake(): void {
    void this.#storage.setAlarm(Date.now() + 1);
  }

  read(): Stored {
    const stored = this.#load();
    if (!stored) throw new EdgeweaveError("unknown_graph", `There is no graph "${this.graph}".`);
    return stored;
  }

  released(): Released {
    const { format, seq, release, bundled } = this.read();
    return { format, seq, release, bundled };
  }

  /** Whether the version is new. */
  publish(version: Version, author: Author): boolean {
    const known = this.#load() !== undefined && this.shelf.has(version.version);
    if (!known) this.#storage.transactionSync(() => this.#add(version, "api", author));
    else if (author.note !== undefined) this.shelf.annotate(version.version, author.note);
    return !known;
  }

  evalLack({ policy }: Ledger, version: string): string | undefined {
    return evalLack(policy, this.shelf.has(version) ? this.shelf.view(version).evals : []);
  }

  commit({ ledger, event }: Move, author: Author = {}): void {
    const { kv } = this.#storage;
    const before = this.#stored();
    const forKv = !same(before?.release, ledger.release) || before?.bundled !== ledger.bundled;
    this.#storage.transactionSync(() => {
      kv.put<Stored>("record", { ...ledger, format: FORMAT, seq: (before?.seq ?? 0) + +forKv });
      if (event) addToHistory(kv, { ...event, ...author, release: ledger.release });
      if (event || forKv) this.#wake();
    });
  }
}
