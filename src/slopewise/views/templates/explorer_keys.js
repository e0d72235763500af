// The keyboard. The plot is one tab stop, and the arrow keys work inside it.
function chooseNext(direction) {
  const order = [...state.handles, ...[...state.points].sort((one, other) => one.x - other.x || one.y - other.y)];
  const place = state.chosen ? order.indexOf(state.chosen) + direction : Math.min(0, direction);
  choose(order.at(place % order.length) ?? null);
}

function nudge(axis, steps) {
  if (state.chosen) moveChosen({ [axis]: state.chosen[axis] + steps * frame[axis].step }, "keys");
  else chooseNext(1);
}

const KEYS = {
  ArrowLeft: (shift) => (shift ? nudge("x", -1) : chooseNext(-1)),
  ArrowRight: (shift) => (shift ? nudge("x", 1) : chooseNext(1)),
  ArrowUp: (shift) => nudge("y", shift ? 10 : 1),
  ArrowDown: (shift) => nudge("y", shift ? -10 : -1),
  Delete: removeChosen,
  Backspace: removeChosen,
  Escape: () => choose(null),
};

plot.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key](event.shiftKey);
});

byId("explorer").addEventListener("keydown", (event) => {
  if (event.key !== "z" || event.shiftKey || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  undo();
});
