// Putting the server's answers on the page. The server has escaped every cell and name in them.
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const fields = () => document.querySelectorAll("#work [name]");

function valueFor({ name, dataset }) {
  const chosen = work().choices[name];
  if (dataset.column === undefined) return chosen ?? "";
  return Object.hasOwn(chosen ?? {}, dataset.column) ? chosen[dataset.column] : "";
}

function fillFields(spared) {
  for (const field of fields()) {
    if (field.type === "checkbox") field.checked = Boolean(valueFor(field));
    else if (field !== spared) field.value = valueFor(field);
  }
}

function showLink() {
  const { table, choices } = work();
  byId("explore").href = addressOf("explorer", { work: JSON.stringify({ table, choices }) });
}

function showChoices() {
  byId("work").hidden = !work().table;
  byId("back").disabled = past.length < 2;
  showLink();
  byId("result").ariaBusy = byId("predictions").ariaBusy = "true";
  byId("picked").hidden = true;
  fillFields();
  // A choice that changes the result is never hidden in a closed drawer.
  for (const field of fields()) if (valueFor(field) && field.closest("#tools")) field.closest("details").open = true;
}

// A button that is replaced between press and release gets no click, so answers wait for the release.
let pressed = null;
const released = () => pressed;
addEventListener("pointerdown", () => {
  pressed = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);  // A menu that opens swallows the release.
  });
});

// What had the focus keeps it, with whatever was being typed.
function replacing(holder, ...nodes) {
  const focused = holder.contains(document.activeElement) && document.activeElement;
  holder.replaceChildren(...nodes);
  const successor = focused && (byId(focused.id) ?? holder.querySelector("button, summary"));
  if (!successor) return;
  if (focused.matches("input")) successor.value = focused.value;
  successor.focus({ preventScroll: true });
}

function showColumns({ html, error, names = [], features = [] }) {
  const [wasOpen, scrolled] = [byId("table")?.open ?? true, byId("table")?.querySelector(".columns").scrollTop ?? 0];
  if (!html) throw new Error(error);
  replacing(byId("columns"), ...parsed(html).body.childNodes);
  if (byId("table")) [byId("table").open, byId("table").querySelector(".columns").scrollTop] = [wasOpen, scrolled];
  for (const menu of document.querySelectorAll("select[data-columns]")) {
    menu.replaceChildren(menu.options[0], ...names.map((name) => new Option(name, name)));
  }
  replacing(byId("at"), ...features.map(valueField));
  fillFields(document.activeElement.matches("input, textarea") ? document.activeElement : null);
  showLink();
}

function valueField(name, place) {
  const label = document.createElement("label");
  const input = Object.assign(document.createElement("input"), { id: `at-${place + 1}`, name: "at", autocomplete: "off" });
  input.dataset.column = name;
  label.append(Object.assign(document.createElement("span"), { textContent: name }), input);
  return label;
}

// The report is the very page that --report writes, with the buttons put below its verdict.
function showResult(answer) {
  if (answer && !answer.html) throw new Error(answer.error);
  const own = parsed(answer?.html ?? "");
  let nodes = [...own.body.childNodes];
  if (answer?.report) {
    const report = parsed(answer.report).querySelector("main");
    report.querySelector("footer").remove();
    report.querySelector(".verdict").after(own.getElementById("actions"));
    nodes = [...report.childNodes, own.getElementById("ending")];
  }
  replacing(byId("result"), ...nodes);
  byId("predictions").replaceChildren(...parsed(answer?.predictions ?? "").body.childNodes);
  byId("result").ariaBusy = byId("predictions").ariaBusy = "false";
  byId("spoken").textContent = byId("result").querySelector(".verdict, .question p")?.textContent ?? "";
}
