// Turns a selection, or on a touch screen a tapped sentence, into a quotation.
(() => {
  const review = document.querySelector(".review-body");
  const bar = document.getElementById("quote-bar");
  const quotes = [...document.querySelectorAll("[data-quote-for]")];
  const boxOf = (quote) => quote.querySelector("textarea");
  const noneOf = (quote) => quote.querySelector("input[type=checkbox]");
  const asked = () => quotes.filter((quote) => quote.offsetParent !== null);

  function write(quote, passage) {
    boxOf(quote).value = passage;
    boxOf(quote).dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Buttons that put the passage in a box, or give the box back what it held.
  function offer(passage, takenBy) {
    const label = document.createElement("span");
    label.textContent = "Quote for";
    const buttons = asked().map((quote) => {
      const before = boxOf(quote).value === passage ? "" : boxOf(quote).value;
      const button = document.createElement("button");
      const holds = () => boxOf(quote).value === passage;
      button.type = "button";
      button.textContent = quote.dataset.quoteFor;
      // Otherwise pressing the button would clear the selection.
      button.addEventListener("mousedown", (event) => event.preventDefault());
      button.addEventListener("click", () => {
        write(quote, holds() ? before : passage);
        button.setAttribute("aria-pressed", holds());
      });
      if (quote === takenBy) write(quote, passage);
      button.setAttribute("aria-pressed", holds());
      return button;
    });
    bar.replaceChildren(label, ...buttons);
    bar.hidden = buttons.length === 0;
  }

  document.addEventListener("selectionchange", () => {
    const selection = document.getSelection();
    const inside = review.contains(selection.anchorNode) && review.contains(selection.focusNode);
    if (inside && selection.toString().trim()) offer(selection.toString().trim());
  });

  // The box that a tapped sentence goes to. It must be in view, and a tap replaces only another tap's words.
  const tapped = new Map();
  function quoteInView() {
    const pane = review.closest(".review-pane").getBoundingClientRect();
    const free = asked().filter((quote) => {
      const { top, bottom, left } = quote.getBoundingClientRect();
      // On an upright phone the review covers the top of the screen.
      const visible = bottom > (left < pane.right ? pane.bottom : 0) && top < innerHeight;
      return visible && !noneOf(quote).checked && ["", tapped.get(quote)].includes(boxOf(quote).value);
    });
    return free.find((quote) => boxOf(quote).value) ?? free[0];
  }

  // Wraps the text in spans that know their sentence, which may run across formulas.
  function markSentences(prose) {
    const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });
    // Hide what only looks like a sentence's end: "Eq." and hard-wrapped lines. Offsets do not move.
    const text = prose.textContent
      .replace(/\b(Eqn?s?|Figs?|Sec|Tab|Alg|Thm|App|Refs?|al|vs|cf|e\.g|i\.e)\./gi, "$1,")
      .replace(/\n(?=\p{Ll})/gu, " ");
    const sentences = segmenter.segment(text);
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    let offset = 0;
    for (const node of nodes) {
      const spans = [];
      for (let rest = node.data; rest; ) {
        const { index, segment } = sentences.containing(offset);
        const span = document.createElement("span");
        span.textContent = rest.slice(0, index + segment.length - offset);
        span.dataset.sentence = index;
        spans.push(span);
        offset += span.textContent.length;
        rest = rest.slice(span.textContent.length);
      }
      node.replaceWith(...spans);
    }
  }

  const prose = review.querySelector(".prose");
  if (prose && Intl.Segmenter) markSentences(prose);

  let touched = false;
  review.addEventListener("pointerdown", (event) => (touched = event.pointerType !== "mouse"));
  review.addEventListener("click", (event) => {
    const sentence = event.target.dataset.sentence;
    if (!touched || sentence === undefined || asked().length === 0) return;
    let passage = "";
    for (const span of review.querySelectorAll("[data-sentence]")) {
      if (span.classList.toggle("tapped", span.dataset.sentence === sentence)) passage += span.textContent;
    }
    if (!passage.trim()) return;
    const quote = quoteInView();
    offer(passage.trim(), quote);
    tapped.set(quote, passage.trim());
  });

  for (const quote of quotes) {
    boxOf(quote).addEventListener("input", () => {
      if (boxOf(quote).value) noneOf(quote).checked = false;
    });
    noneOf(quote).addEventListener("input", () => {
      if (noneOf(quote).checked) boxOf(quote).value = "";
    });
  }
})();
