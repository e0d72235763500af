// Pointing at a dot names its row; clicking marks that row in every figure.
(() => {
  const tip = document.getElementById("tip");
  const dots = 'figure path[aria-label^="row "]';
  const rowOf = (dot) => dot.getAttribute("aria-label").split(":")[0];

  function name(event) {
    const dot = event.target.closest(dots);
    tip.hidden = !dot;
    if (!dot) return;
    tip.textContent = dot.getAttribute("aria-label");
    const left = Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4);
    const above = event.clientY - tip.offsetHeight - 10;
    tip.style.left = `${Math.max(4, left)}px`;
    tip.style.top = `${above < 0 ? event.clientY + 20 : above}px`;
  }

  // A finger never moves off a dot, so the name goes when the page moves or is touched again.
  for (const kind of ["scroll", "resize", "pointerdown", "pointercancel"]) {
    addEventListener(kind, () => { tip.hidden = true; }, { capture: true });
  }
  document.addEventListener("pointermove", (event) => event.pointerType === "touch" || name(event));
  document.addEventListener("click", (event) => {
    name(event);
    const dot = event.target.closest(dots);
    if (!dot) return;
    const marked = !dot.classList.contains("marked");
    for (const other of document.querySelectorAll(dots)) {
      if (rowOf(other) === rowOf(dot)) other.classList.toggle("marked", marked);
    }
  });
})();
