// This tab's work, which outlasts a reload, and the one request for it that is under way.
//   table    the server's key for it
//   choices  the text of each field
//   picks    clicks on columns that the server has yet to turn into a formula
//   before   the choices that a refit replaced, if the last change was one
const byId = (id) => document.getElementById(id);
const start = JSON.parse(byId("start").textContent);
const MOST_UNDONE = 100;
const QUIET_MS = 400;
const RENUMBERING = ["header_line", "separator", "stack", "totals"];
let past = JSON.parse(sessionStorage.getItem(token)) ?? [{ table: start.table, choices: {} }];
let running = null;
const work = () => past.at(-1);

function store(steps) {
  past = steps.slice(-MOST_UNDONE);
  sessionStorage.setItem(token, JSON.stringify(past));
}

function step(next) {
  store([...past, next]);
  refresh();
}

function undo() {
  store(past.slice(0, Math.max(1, past.length - 1)));
  refresh();
}

const begin = (table, choices = {}) => step({ table, choices });
const pick = (click) => step({ table: work().table, choices: work().choices, picks: [...(work().picks ?? []), click] });

function choose(change, { refit = false } = {}) {
  const { table, choices, picks } = work();
  const changes = (name) => name in change && change[name] !== (choices[name] ?? "");
  if (!Object.keys(change).some(changes)) return;
  // Another sheet is another table, and after some changes the rows have other numbers.
  if (changes("sheet")) return begin(table, change);
  const renumbered = RENUMBERING.some(changes) && { without: "" };
  step({ table, choices: { ...choices, ...renumbered, ...change }, ...(!changes("formula") && { picks }), ...(refit && { before: choices }) });
}

// Starting anything stops what came before it, so that a late answer never replaces a newer one.
async function attempt(doing, task) {
  running?.abort();
  const own = (running = new AbortController());
  const [ticket, began] = [crypto.randomUUID(), Date.now()];
  const watch = setInterval(async () => {
    const asked = send("progress", { query: { ticket }, method: "GET" });
    const { text } = await asked.then((response) => response.json()).catch(() => ({}));
    if (running !== own) return;
    byId("progress").textContent = `${text ?? doing} (${Math.round((Date.now() - began) / 1000)} s)`;
    byId("busy").hidden = false;
  }, QUIET_MS);
  byId("trouble").hidden = byId("cancelled").hidden = true;
  try {
    await task((path, body, query) => send(path, { body, query: { ticket, ...query }, signal: own.signal }), own.signal);
  } catch (error) {
    if (error.name !== "AbortError") complain(error.message);
  } finally {
    clearInterval(watch);
    if (running === own) [running, byId("busy").hidden] = [null, true];
  }
}

function cancel() {
  running?.abort();
  byId("cancelled").hidden = false;
}

function complain(message) {
  byId("trouble").textContent = message;
  byId("trouble").hidden = false;
}

const refresh = () =>
  attempt("Working", async (post, signal) => {
    async function job(kind) {
      const answer = await (await post(`job/${kind}`, JSON.stringify(work()))).json();
      await released();
      signal.throwIfAborted();
      return answer;
    }
    showChoices();
    if (!work().table) return;
    const columns = await job("columns");
    if (!columns.error) store([...past.slice(0, -1), { ...work(), picks: [], choices: { ...work().choices, formula: columns.formula } }]);
    showColumns(columns);
    showResult(columns.ready ? await job("result") : null);
  });

const upload = (content, name) =>
  attempt("Reading", async (post) => {
    if (content.size > start.most) throw new Error(start.refusal);
    begin((await (await post("upload", content, { name })).json()).table);
  });

const openExample = (title) =>
  attempt("Reading", async (post) => {
    const { table, formula } = await (await post("example", null, { title })).json();
    begin(table, { formula });
  });

async function download({ file, name = file }) {
  const wasInterrupted = byId("result").ariaBusy === "true";
  await attempt("Writing", async (post) => {
    const response = await post("job/download", JSON.stringify({ ...work(), file }));
    if (!response.ok) throw new Error((await response.json()).error);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  if (wasInterrupted && !running) refresh();
}
