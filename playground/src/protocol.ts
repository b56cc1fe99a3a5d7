// What the page and the optimizer say to each other. optimizer/src has the same types in Rust.

export type EditorName = "ir" | "rules" | "cost";

export interface Settings extends Record<EditorName, string> {
  target: string;
  schedule: string;
  hasBuiltInRules: boolean;
  skipsRuleCheck: boolean;
  disabled: string;
}

export interface Questions {
  diff?: boolean;
  drawnNodes?: number;
  whyNot?: string;
}

export interface Response {
  findings: Findings | null;
  problems: Problem[];
}

export interface Problem {
  editor: EditorName;
  line: number | null;
  column: number | null;
  message: string;
  isWarning: boolean;
}

export interface Findings {
  output: string;
  statistics: {
    cost_model: string;
    rules: { name: string; matches: number; used: number; saved: number }[];
    functions: { name: string; cost_before: number; cost_after: number; left_alone: boolean }[];
  };
  answers: string;
  diffs: FunctionDiff[];
  drawings: Drawing[];
}

export interface FunctionDiff {
  name: string;
  lines: DiffLine[];
}

export interface DiffLine {
  text: string;
  is_in_input: boolean;
  is_in_output: boolean;
  steps: { text: string; rules: string[] } | null;
}

export interface Drawing {
  function: string;
  round: number;
  stage: string;
  nodes: number;
  dot: string | null;
}

export interface Proof {
  name: string;
  is_proved: boolean;
  is_refuted: boolean;
  report: string;
}

export interface Export {
  files: { name: string; text: string }[];
  /** Why each of the other rules has no C++. */
  refusals: string[];
}
