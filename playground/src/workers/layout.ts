// Graphviz, off the page's thread: a dense graph takes it seconds.

import { instance } from "@viz-js/viz";
import { expose } from "comlink";

const graphviz = instance();

const calls = {
  async svg(dot: string): Promise<string> {
    return (await graphviz).renderString(dot, { format: "svg", graphAttributes: { bgcolor: "transparent" } });
  },
};

export type LayoutCalls = typeof calls;

expose(calls);
