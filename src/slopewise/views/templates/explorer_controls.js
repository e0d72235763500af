// The buttons and the menu, and the first drawing.
const MOST_SQUARES = 30; // More than these hide the points, so they start switched off.

function download() {
  const { start, points } = state;
  // An apostrophe stops a spreadsheet from running a header as a formula.
  const cell = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const extras = unequalColumns(points);
  const header = [start.x_label, start.y_label, ...extras.map((column) => `row_${column}`)].map(cell);
  const rows = points.map((point) => ["x", "y", ...extras].map((column) => point[column]));
  const href = URL.createObjectURL(new Blob([[header, ...rows].join("\n") + "\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "points.csv" }).click();
}

function begin(start, enter) {
  byId("show-squares").checked = start.points.length <= MOST_SQUARES;
  enter(fresh(start));
}

const actions = {
  add() {
    addPoint({ x: frame.x.along(0.5), y: frame.y.along(0.5) });
    plot.focus();
  },
  remove: removeChosen,
  guess: toggleOwnLine,
  reveal: () => state.revealed || change({ revealed: true }),
  undo,
  reset: () => change(fresh(state.start), "reset"),
  download,
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("start").addEventListener("change", (event) => begin(starts[event.target.selectedIndex], change));
byId("show-squares").addEventListener("change", draw);
addEventListener("resize", draw);
// Going Back may restore the controls without the points, and a scroll bar may have come since.
addEventListener("pageshow", draw);
begin(starts[0], show);

if ("guessFirst" in byId("explorer").dataset) {
  show({ ...state, ...guessing() });
  // Paper has no button to reveal the best line.
  addEventListener("beforeprint", () => {
    const onScreen = state;
    if (!state.revealed) show({ ...state, handles: [], revealed: true, chosen: null });
    addEventListener("afterprint", () => show(onScreen), { once: true });
  });
}
