import type { LayoutCalls } from "./layout";
import type { OptimizerCalls } from "./optimizer";
import { Stoppable } from "./stoppable";

export { Stopped } from "./stoppable";

const startOptimizer = (): Worker => new Worker(new URL("./optimizer.ts", import.meta.url));

export const optimizer = new Stoppable<OptimizerCalls>(startOptimizer);
/** A proof may take minutes, and the output follows the edits meanwhile. */
export const prover = new Stoppable<OptimizerCalls>(startOptimizer);
export const layout = new Stoppable<LayoutCalls>(() => new Worker(new URL("./layout.ts", import.meta.url)));
