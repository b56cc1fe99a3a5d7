// The optimizer and the prover, off the page's thread.

import { expose } from "comlink";
import load, * as optimizer from "../../generated/optimizer";
import moduleUrl from "../../generated/optimizer_bg.wasm?url";
import type { Export, Proof, Questions, Response, Settings } from "../protocol";
import { loadZ3 } from "./z3";

const loaded = load({ module_or_path: moduleUrl });

const calls = {
  async inspect(settings: Settings, questions: Questions): Promise<Response> {
    await loaded;
    return JSON.parse(optimizer.inspect(JSON.stringify({ settings, ...questions }))) as Response;
  },

  async catalogue(): Promise<{ targets: string[]; rules: string[] }> {
    await loaded;
    return { targets: optimizer.targets(), rules: optimizer.rule_names() };
  },

  /** `obstacle` says why z3 cannot run here. The rules are then only tested. */
  async prove(rules: string): Promise<{ proofs: Proof[]; obstacle: string | null }> {
    await loaded;
    const obstacle = await loadZ3().then(() => null, String);
    return { proofs: JSON.parse(optimizer.prove(rules, obstacle === null)) as Proof[], obstacle };
  },

  async export(rules: string): Promise<Export> {
    await loaded;
    return JSON.parse(optimizer.export_rules(rules)) as Export;
  },
};

export type OptimizerCalls = typeof calls;

expose(calls);
