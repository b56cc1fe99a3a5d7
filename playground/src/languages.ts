// Highlighting. The optimizer's own reader finds the mistakes, so these only tell kinds of token apart.

import { StreamLanguage } from "@codemirror/language";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { toml } from "@codemirror/legacy-modes/mode/toml";

const NUMBER = {
  regex: /-?(?:0x[\dA-Fa-f]+|\d+(?:\.\d+)?(?:e[-+]?\d+)?)|(?:true|false|null|poison|undef)\b/,
  token: "number",
};

export const llvm = StreamLanguage.define(
  simpleMode({
    start: [
      { regex: /;.*/, token: "comment" },
      { regex: /[%@](?:"[^"]*"|[-\w.$]+)/, token: "variableName" },
      { regex: /c?"[^"]*"/, token: "string" },
      { regex: /[!#][-\w.]*/, token: "meta" },
      { regex: /[-\w.$]+:/, token: "labelName" },
      { regex: /(?:i\d+|ptr|void|half|bfloat|float|double|label)\b/, token: "typeName" },
      NUMBER,
      { regex: /[a-z_][\w.]*/, token: "keyword" },
    ],
    languageData: { commentTokens: { line: ";" } },
  }),
);

export const rules = StreamLanguage.define(
  simpleMode({
    start: [
      { regex: /#.*/, token: "comment" },
      { regex: /(rule)(\s+)([-\w{}.]+)/, token: ["keyword", "", "labelName"] },
      { regex: /(\()([a-z][\w.]*)/, token: ["", "typeName"] },
      { regex: /(?:format|for|in|if|and|or|not)\b|<=>|=>|==/, token: "keyword" },
      NUMBER,
      { regex: /[A-Za-z_][\w.]*/, token: "variableName" },
    ],
    languageData: { commentTokens: { line: "#" } },
  }),
);

export const costModel = StreamLanguage.define(toml);
