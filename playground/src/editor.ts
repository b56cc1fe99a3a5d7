import { type Language, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { Problem } from "./protocol";

interface Setup {
  parent: HTMLElement;
  label: string;
  language: Language;
  /** What an empty editor shows. */
  hint?: string;
  /** Without it the text cannot be edited. */
  onEdit?: (text: string) => void;
}

export class Editor {
  readonly #view: EditorView;

  constructor({ parent, label, language, hint, onEdit }: Setup) {
    const extensions: Extension[] = [
      basicSetup,
      language,
      EditorView.lineWrapping,
      // The style sheet gives the classes their colours, in light and in dark.
      syntaxHighlighting(classHighlighter),
      EditorView.contentAttributes.of({ "aria-label": label }),
      placeholder(hint ?? ""),
      onEdit === undefined ? EditorState.readOnly.of(true) : lintGutter(),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) {
          onEdit?.(update.state.doc.toString());
        }
      }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  setText(text: string): void {
    const { doc } = this.#view.state;
    if (!doc.eq(this.#view.state.toText(text))) {
      this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
    }
  }

  /** Marks each problem that has a line, from its column to the end of that line. */
  mark(problems: Problem[]): void {
    const { doc } = this.#view.state;
    const diagnostics = problems.flatMap(({ line, column, message, isWarning }): Diagnostic[] => {
      if (line === null) {
        return [];
      }
      const { from, to } = doc.line(Math.min(line, doc.lines));
      const start = Math.min(from + (column ?? 1) - 1, to);
      return [{ from: start, to, message, severity: isWarning ? "warning" : "error" }];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }
}
