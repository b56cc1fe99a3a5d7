// z3, which is downloaded only when a proof is asked for.

import scriptUrl from "z3-solver/build/z3-built.js?url";
import moduleUrl from "z3-solver/build/z3-built.wasm?url";

/** The part of z3's C interface that is used. The prover waits for each answer, so the calls are synchronous. */
interface Z3 {
  _Z3_mk_config(): number;
  _Z3_mk_context(config: number): number;
  _set_noop_error_handler(context: number): void;
  ccall(name: string, result: "string", types: string[], values: unknown[]): string;
}

declare function importScripts(url: string): void;
declare function initZ3(options: { locateFile(): string; mainScriptUrlOrBlob: string }): Promise<Z3>;

/** Defines `evaluateSmtLib`, which the prover calls. */
export async function loadZ3(): Promise<void> {
  if ("evaluateSmtLib" in globalThis) {
    return;
  }
  if (!crossOriginIsolated) {
    throw new Error("the page is not served with the headers for shared memory");
  }
  importScripts(scriptUrl);
  const z3 = await initZ3({ locateFile: () => moduleUrl, mainScriptUrlOrBlob: scriptUrl });
  const context = z3._Z3_mk_context(z3._Z3_mk_config());
  // An error, such as a limit that is reached, is then part of the answer and does not end the program.
  z3._set_noop_error_handler(context);
  const evaluateSmtLib = (commands: string): string =>
    z3.ccall("Z3_eval_smtlib2_string", "string", ["number", "string"], [context, commands]);
  Object.assign(globalThis, { evaluateSmtLib });
}
