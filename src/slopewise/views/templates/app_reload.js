// The moved points outlast a reload.
addEventListener("pagehide", () => {
  sessionStorage.setItem(location.search, JSON.stringify([starts.indexOf(state.start), state.points]));
});
const [keptStart, keptPoints] = JSON.parse(sessionStorage.getItem(location.search)) ?? [];
if (keptPoints) change({ ...fresh(starts[keptStart]), points: keptPoints });
