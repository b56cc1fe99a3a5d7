import addressSpaces from "../examples/address-spaces.ll?raw";
import constantCopy from "../examples/constant-copy.ll?raw";
import experiment from "../examples/experiment.ll?raw";
import experimentRules from "../examples/experiment.rules?raw";
import loop from "../examples/loop.ll?raw";
import narrowing from "../examples/narrowing.ll?raw";
import promotion from "../examples/promotion.ll?raw";
import stateMachine from "../examples/state-machine.ll?raw";
import { BLANK, type State } from "./state";

export const FIRST_EXAMPLE: State = { ...BLANK, ir: narrowing };

export const EXAMPLES: { title: string; state: Partial<State> }[] = [
  { title: "Narrowing", state: FIRST_EXAMPLE },
  { title: "Promotion", state: { ir: promotion } },
  { title: "Constant copy", state: { ir: constantCopy } },
  { title: "Address spaces", state: { ir: addressSpaces } },
  { title: "State machine", state: { ir: stateMachine } },
  { title: "Loop", state: { ir: loop } },
  { title: "Rule experiment", state: { ir: experiment, rules: experimentRules, hasBuiltInRules: false } },
];
