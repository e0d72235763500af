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
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4)}px`;
    tip.style.top = `${event.clientY - 34}px`;
  }

  document.addEventListener("pointermove", name);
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
