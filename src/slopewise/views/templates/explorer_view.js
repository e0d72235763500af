// Makes the whole explorer show the state.
const plot = byId("plot");
let frame = null;

function draw() {
  const { start, points, handles, revealed } = state;
  const lines = { mean: meanLine(points), own: handles.length ? lineThrough(handles) : null, best: bestLine(points) };
  const shown = Object.entries(lines)
    .map(([kind, line]) => ({ kind, line }))
    .filter(({ kind, line }) => line && (revealed || kind !== "best"));
  const plotted = shown.filter(({ kind }) => kind !== "mean");
  const squared = byId("show-squares").checked;

  frame = frameFor(start, plot.parentNode.clientWidth);
  clear(plot, frame.width, frame.height);
  drawGrid(plot, frame);
  drawLines(plot, frame, points, plotted, squared);
  drawPoints(plot, frame, state, lines.best?.leverage);
  showLegend(plotted, squared);
  drawResiduals(byId("residuals"), frame, points, plotted[0]);
  showAreas(points, shown);
  showNumbers(state, lines.best);
  say("x-label", start.x_label);
  say("y-label", start.y_label);
  say("chosen", describeChosen(state));
  say("message", `${messageFor(state, lines)} ${noteFor(start)}`.trim());
  byId("hint").hidden = revealed;
  byId("verdict").hidden = !revealed;
  showControls();
}

// No button moves or goes, so a second click and the keyboard's focus stay where they were meant.
function showControls() {
  const usable = { remove: canRemove(), reveal: !state.revealed, undo: past.length > 0 };
  for (const [id, can] of Object.entries(usable)) byId(id).setAttribute("aria-disabled", !can);
  byId("guess").setAttribute("aria-pressed", state.handles.length > 0);
  byId("start").selectedIndex = starts.indexOf(state.start);
}
