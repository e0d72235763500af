const starts = JSON.parse(byId("starts").textContent);
const plot = byId("plot");
let state, layers, dragged;

function begin() {
  const start = starts[byId("start").selectedIndex];
  const points = start.points.map((point) => [...point]);
  const few = points.length <= 5;
  const across = axisFor(points.map(([x]) => x), FRAME.left, FRAME.right, few ? 0.5 : 0.2);
  const up = axisFor(points.map(([, y]) => y), FRAME.bottom, FRAME.top, few ? 0.6 : 0.25);
  if (few) Object.assign(up, axisFor([...points.map(([, y]) => y), up.high], FRAME.bottom, FRAME.top, 0.35));
  state = { start, points, across, up, chosen: null, handles: [], revealed: true };
  byId("show-squares").checked = points.length <= 30;
  layers = drawFrame(plot, state);
  update();
}

function update() {
  const { points, handles, revealed } = state;
  const best = bestLine(points);
  const own = handles.length ? lineThrough(handles) : null;
  const shown = revealed ? best : null;
  const size = points.length > 60 ? 3 : 5;
  drawLines(layers.lines, state, { best: shown, own }, byId("show-squares").checked && (own ?? shown));
  drawMovable(layers.points, state, "point", points, (n) => size + 9 * (best?.leverage[n] ?? 0));
  drawMovable(layers.handles, state, "handle", handles, () => 8);
  [...layers.points.children].forEach((node, n) => node.classList.toggle("chosen", n === state.chosen));
  drawResiduals(byId("residuals"), state, own ?? shown);
  const lines = [
    { name: "the mean", line: points.length ? meanLine(points) : null, fill: "#8a949e" },
    { name: "your line", line: own, fill: "#009e73" },
    { name: "the best line", line: shown, fill: "#0072b2" },
  ];
  drawAreas(byId("areas"), lines.filter(({ line }) => line).map((entry) => ({ ...entry, loss: lossOf(entry.line, points) })));
  showNumbers(shown, own, best);
  showVerdict();
  byId("remove").disabled = state.chosen === null;
  byId("reveal").hidden = revealed;
  byId("guess").textContent = own ? "Remove your line" : "Place your own line";
}

function showNumbers(shown, own, best) {
  const { points } = state;
  const total = points.length ? lossOf(meanLine(points), points) : 0;
  const share = shown && total ? 1 - lossOf(shown, points) / total : null;
  const numbers = { slope: shown?.slope, intercept: shown && heightAt(shown, 0), "r-squared": share };
  for (const [id, value] of Object.entries(numbers)) {
    const known = Number.isFinite(value);
    const tidy = known && id === "r-squared" ? Math.max(0, value).toFixed(value > 0.995 ? 4 : 2) : null;
    byId(id).textContent = known ? (tidy ?? short(value)) : state.revealed ? "none" : "?";
    byId(id).dataset.value = known ? value : "";
  }
  let message = state.start.note;
  if (points.length < 2) message = "A line needs at least two points.";
  else if (!best) message = "All x are equal, so there is no slope: any line through the mean fits as well as another.";
  else if (own) {
    message = `Your line has slope ${short(own.slope)} and a loss (sum of squares) of ${short(lossOf(own, points), 4)}. `;
    message += shown ? `The best line's is ${short(lossOf(best, points), 4)}.` : "Drag its green handles to make that smaller.";
  } else if (!total) message = "All y are equal, so there is nothing to explain and no R².";
  byId("message").textContent = message;
}

function showVerdict() {
  const { start, points, revealed } = state;
  const verdict = revealed && JSON.stringify(points) === JSON.stringify(start.points) ? start.verdict : null;
  byId("verdict").className = verdict ? `verdict ${verdict.level}` : "quiet";
  byId("verdict").textContent = verdict?.sentence ?? "For a verdict on these points, download them and run slopewise fit on the file.";
}

const listOf = (node) => (node.classList.contains("handle") ? state.handles : state.points);

function move(node, x, y) {
  const list = listOf(node);
  const place = list[node.dataset.place];
  if (x !== null && list === state.points) place[0] = state.across.place(x);
  if (y !== null) place[1] = state.up.place(y);
  update();
}

function addPoint(x, y) {
  state.chosen = state.points.push([state.across.place(x), state.up.place(y)]) - 1;
  update();
  return layers.points.lastChild;
}

function removeChosen() {
  if (state.chosen === null) return;
  state.points.splice(state.chosen, 1);
  state.chosen = null;
  update();
}

function pointer(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
  return [state.across.value(x), state.up.value(y)];
}

plot.addEventListener("pointerdown", (event) => {
  const [x, y] = pointer(event);
  const inside = x > state.across.low && y > state.up.low;
  const node = event.target.closest(".point, .handle") ?? (inside ? addPoint(x, y) : null);
  if (!node) return;
  event.preventDefault();
  const [ownX, ownY] = listOf(node)[node.dataset.place];
  dragged = { node, offset: [ownX - x, ownY - y] };
  plot.setPointerCapture(event.pointerId);
  node.focus({ preventScroll: true });
  choose(node);
});
plot.addEventListener("pointermove", (event) => {
  if (dragged) move(dragged.node, ...pointer(event).map((value, axis) => value + dragged.offset[axis]));
});
for (const end of ["pointerup", "pointercancel"]) plot.addEventListener(end, () => (dragged = null));

function choose(node) {
  if (!node.classList.contains("point")) return;
  state.chosen = Number(node.dataset.place);
  update();
}

document.addEventListener("focusin", (event) => choose(event.target));
plot.addEventListener("keydown", (event) => {
  const node = event.target.closest(".point, .handle");
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  if (node && arrow) {
    const [x, y] = listOf(node)[node.dataset.place];
    const steps = event.shiftKey ? 10 : 1;
    move(node, arrow[0] ? x + arrow[0] * steps * state.across.step : null, arrow[1] ? y + arrow[1] * steps * state.up.step : null);
  } else if (node && listOf(node) === state.points && ["Delete", "Backspace"].includes(event.key)) {
    choose(node);
    removeChosen();
  } else return;
  event.preventDefault();
});

const along = (axis, share) => axis.low + share * (axis.high - axis.low);
const actions = {
  add: () => addPoint(along(state.across, 0.5), along(state.up, 0.5)).focus(),
  remove: removeChosen,
  reset: begin,
  reveal() {
    state.revealed = true;
    update();
  },
  guess() {
    state.revealed = state.handles.length > 0;
    state.handles = state.revealed ? [] : [0.08, 0.92].map((share) => [along(state.across, share), along(state.up, 0.5)]);
    update();
  },
  download() {
    // An apostrophe stops a spreadsheet from running a header as a formula.
    const cell = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
    const rows = [[state.start.x_label, state.start.y_label].map(cell), ...state.points];
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([rows.join("\n") + "\n"], { type: "text/csv" }));
    link.download = "points.csv";
    link.click();
  },
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("start").addEventListener("change", begin);
byId("show-squares").addEventListener("change", update);
begin();
