// The e-graph as a picture, at one step of its growth.

import Panzoom from "@panzoom/panzoom";
import { byId, element, messageOf, note } from "../dom";
import type { Drawing } from "../protocol";
import type { State } from "../state";
import { Stopped, layout, optimizer } from "../workers";

/** A larger graph takes too long to lay out, and nobody could read it. */
const MAX_NODES = 400;
const PIXELS_PER_KEY = 60;
const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

const frame = byId("picture");
const canvas = frame.appendChild(element("div", { className: "canvas" }));
const panzoom = Panzoom(canvas, { maxScale: 40, minScale: 0.5, canvas: true });
frame.addEventListener("wheel", (event) => panzoom.zoomWithWheel(event));
frame.addEventListener("keydown", (event) => {
  const direction = DIRECTIONS[event.key];
  if (direction !== undefined) {
    event.preventDefault();
    const distance = PIXELS_PER_KEY / panzoom.getScale();
    panzoom.pan(direction[0] * distance, direction[1] * distance, { relative: true });
  }
});
byId("zoom-in").onclick = () => panzoom.zoomIn();
byId("zoom-out").onclick = () => panzoom.zoomOut();
byId("zoom-reset").onclick = () => panzoom.reset();

let drawings: Drawing[] = [];

/** Optimizes again, and keeps the graphs of all steps. */
export async function loadDrawings(state: State): Promise<void> {
  const { findings } = await optimizer.call((calls) => calls.inspect(state, { drawnNodes: MAX_NODES }));
  drawings = findings?.drawings ?? [];
}

export function showDrawing(state: State): void {
  const names = [...new Set(drawings.map((drawing) => drawing.function))];
  const name = names.includes(state.function) ? state.function : names[0];
  const options = names.map((own) => element("option", { value: own, selected: own === name }, `@${own}`));
  byId("function").replaceChildren(...options);

  const steps = drawings.filter((drawing) => drawing.function === name);
  const step = Math.max(0, Math.min(state.step, steps.length - 1));
  Object.assign(byId<HTMLInputElement>("step"), { max: String(steps.length - 1), value: String(step) });
  const drawing = steps[step];
  byId("stage").textContent = drawing
    ? `round ${drawing.round}, ${drawing.stage}: ${drawing.nodes} nodes`
    : "";

  if (layout.isBusy) {
    layout.stop();
  }
  if (drawing?.dot) {
    void draw(drawing.dot);
  } else {
    panzoom.reset({ animate: false });
    canvas.replaceChildren(
      note(drawing ? `Graphs of over ${MAX_NODES} nodes are not drawn. Step back.` : "There is no e-graph."),
    );
  }
}

async function draw(dot: string): Promise<void> {
  canvas.ariaBusy = "true";
  try {
    // Graphviz escapes the labels, and the optimizer gives it no other text of the user's.
    const svg = await layout.call((calls) => calls.svg(dot));
    canvas.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  } catch (error) {
    if (error instanceof Stopped) {
      return;
    }
    canvas.replaceChildren(note(`The graph could not be laid out: ${messageOf(error)}`));
  }
  canvas.ariaBusy = "false";
}
