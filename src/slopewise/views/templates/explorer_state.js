// The one state, and the states before it. A state is never altered: `show` takes the next.
//   start     the set that the points began as
//   points    each has row (null if added), x, y, weight, count and flagged
//   handles   the two ends of your own line, or none
//   revealed  whether the best line is shown
//   chosen    one of the points or handles, or null
const starts = JSON.parse(byId("starts").textContent);
const past = [];
let state = null;
let lastGesture = null;

const fresh = (start) => ({ start, points: start.points, handles: [], revealed: true, chosen: null });

function show(next) {
  const pointsChanged = next.points !== state?.points;
  state = next;
  if (pointsChanged) judgePoints(state);
  draw();
}

// Changes that share a `gesture`, such as those of one drag, are undone together.
function change(parts, gesture = null) {
  if (gesture === null || gesture !== lastGesture) past.push(state);
  lastGesture = gesture;
  show({ ...state, ...parts });
}

function undo() {
  lastGesture = null;
  if (past.length) show(past.pop());
}

function choose(chosen) {
  lastGesture = null;
  show({ ...state, chosen });
}

// `to` has x, y or both. A handle moves only up and down.
function moveChosen(to, gesture) {
  const { chosen } = state;
  if (!chosen) return;
  const list = state.handles.includes(chosen) ? "handles" : "points";
  const moved = { ...chosen };
  if ("x" in to && list === "points") moved.x = frame.x.place(to.x);
  if ("y" in to) moved.y = frame.y.place(to.y);
  if (moved.x === chosen.x && moved.y === chosen.y) return;
  change({ [list]: state[list].map((one) => (one === chosen ? moved : one)), chosen: moved }, gesture);
}

function addPoint({ x, y }) {
  const place = { x: frame.x.place(x), y: frame.y.place(y) };
  const point = { row: null, ...place, weight: state.start.typical_weight, count: 1, flagged: false };
  change({ points: [...state.points, point], chosen: point });
}

const canRemove = () => state.points.includes(state.chosen);

function removeChosen() {
  if (canRemove()) change({ points: state.points.filter((point) => point !== state.chosen), chosen: null });
}

function guessing() {
  const ends = [0.06, 0.94].map((share) => ({ x: frame.x.along(share), y: frame.y.place(frame.y.along(0.5)) }));
  return { handles: ends, revealed: false, chosen: null };
}

function toggleOwnLine() {
  change(state.handles.length ? { handles: [], revealed: true, chosen: null } : guessing());
}
