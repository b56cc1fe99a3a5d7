import { type Remote, wrap } from "comlink";

/** What a call throws when its worker is stopped. */
export class Stopped extends Error {}

/** A worker that can be stopped in the middle of a call. The next call starts another. */
export class Stoppable<Calls> {
  #running: { worker: Worker; remote: Remote<Calls> } | null = null;
  readonly #pending = new Set<(error: Error) => void>();

  constructor(private readonly start: () => Worker) {}

  get isBusy(): boolean {
    return this.#pending.size > 0;
  }

  call<Result>(work: (remote: Remote<Calls>) => Promise<Result>): Promise<Result> {
    if (this.#running === null) {
      const worker = this.start();
      worker.onerror = () => this.stop(new Error("a part of the playground could not be loaded"));
      this.#running = { worker, remote: wrap<Calls>(worker) };
    }
    const { remote } = this.#running;
    return new Promise((resolve, reject) => {
      this.#pending.add(reject);
      work(remote).then(
        (result) => {
          this.#pending.delete(reject);
          resolve(result);
        },
        // A module that has run out of memory or stack is in no state to be called again.
        (error: Error) => this.stop(error),
      );
    });
  }

  stop(cause: Error = new Stopped()): void {
    this.#running?.worker.terminate();
    this.#running = null;
    this.#pending.forEach((reject) => reject(cause));
    this.#pending.clear();
  }
}
