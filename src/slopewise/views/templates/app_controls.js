// What each click, key, drop and paste does.
const CLICKS = {
  browse: () => byId("file").click(),
  back: undo,
  unrefit: () => begin(work().table, work().before),
  cancel,
  again: refresh,
  "leave-out": () => choose({ without: [work().choices.without, byId("picked").dataset.row].filter(Boolean).join(",") }),
  "keep-in": () => { byId("picked").hidden = true; },
};

document.addEventListener("click", ({ target }) => {
  const dot = target.closest('figure path[aria-label^="row "]');
  if (dot) {
    byId("picked-row").textContent = dot.getAttribute("aria-label");
    byId("picked").dataset.row = dot.getAttribute("aria-label").match(/\d+/)[0];
    byId("picked").hidden = false;
  }
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.choose) choose(JSON.parse(button.dataset.choose), { refit: "refit" in button.dataset });
  else if (button.dataset.pick) pick(JSON.parse(button.dataset.pick));
  else if (button.dataset.file) download(button.dataset);
  else CLICKS[button.id]?.();
});

byId("work").addEventListener("change", ({ target: { name, type, checked, value, dataset } }) => {
  if (type === "checkbox") choose({ [name]: checked ? "yes" : "" });
  else if (dataset.column !== undefined) choose({ [name]: { ...work().choices[name], [dataset.column]: value } });
  else if (name) choose({ [name]: value, ...(name === "readings" && value && { calibrate: "yes" }) });
});

byId("example").addEventListener("change", ({ target }) => target.value && openExample(target.value));

function take([file, ...others]) {
  if (others.length) complain("Drop one file at a time.");
  else if (file) upload(file, file.name);
}

byId("file").addEventListener("change", ({ target }) => {
  take(target.files);
  target.value = "";
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  take(event.dataTransfer.files);
});

// A spreadsheet also puts a picture of its cells on the clipboard, so the text comes first.
document.addEventListener("paste", (event) => {
  if (event.target.closest?.("#work input, #work textarea")) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain");
  if (text.trim().includes("\n") || text.includes("\r")) upload(new Blob([text]), "pasted.txt");
  else if (event.clipboardData.files.length) take(event.clipboardData.files);
  else complain("That is not a table. Copy the cells with their column names, and paste again.");
});

refresh();
