// The work list's keys and selection. Every action is an ordinary form or link, and works without this.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const many = document.getElementById("many");
const said = document.getElementById("said");
let currentId, fading;

const current = () => document.getElementById(currentId);

function makeCurrent(entry, { focus = true, scroll = true } = {}) {
  all(".entry.is-current").forEach((each) => each.classList.remove("is-current"));
  if (!entry) return;
  currentId = entry.id;
  entry.classList.add("is-current");
  if (focus) entry.focus({ preventScroll: true });
  if (scroll) entry.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const entries = all(".work .entry");
  const at = entries.indexOf(current());
  const firstInView = entries.find((entry) => entry.getBoundingClientRect().top >= 0);
  makeCurrent(at < 0 ? firstInView : (entries[at + step] ?? entries[at]));
}

function countChosen() {
  const count = all(".choose:checked").length;
  if (!count && many.everything) many.everything.checked = false;
  document.getElementById("many-count").textContent = many.everything?.checked ? "" : `${count} selected`;
  const page = document.getElementById("choose-page");
  if (page && !count) page.checked = false;
}

function closeDrawer(entry) {
  entry.querySelector(".drawer")?.replaceChildren();
  makeCurrent(entry);
}

function say(text) {
  said.replaceChildren(Object.assign(document.createElement("span"), { className: "is-warning", textContent: text }));
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const entry = target.closest(".entry");
  if (key === "Escape" && entry) return closeDrawer(entry);
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(key)) return;
  const button = `[data-key=${key}]`;
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (event.repeat) return;
  else if (key === "x") entry?.querySelector(".choose").click();
  else if (all(".choose:checked").length && many.querySelector(button)) many.querySelector(button).click();
  else if (entry?.querySelector(button)) entry.querySelector(button).click();
  else return;
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".entry")) makeCurrent(target.closest(".entry"), { focus: false, scroll: false });
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-closes]")) closeDrawer(target.closest(".entry"));
});

document.addEventListener("change", ({ target }) => {
  // A row also shows its paper's items that the filters leave out, and those are not taken along.
  if (target.id === "choose-page") all(".choose[data-matches]").forEach((box) => (box.checked = target.checked));
  else if (target.matches(".filters select")) target.form.requestSubmit();
  else if (target.matches(".choose") && !target.checked && many.everything) many.everything.checked = false;
  countChosen();
});

document.addEventListener("htmx:beforeRequest", (event) => {
  const link = event.detail.elt;
  if (link.dataset.key === "o" && event.detail.target.hasChildNodes()) {
    event.preventDefault();
    closeDrawer(link.closest(".entry"));
  }
});

// Someone who has been signed out gets the sign-in page, with a 200.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname === new URL(detail.pathInfo.requestPath, location).pathname) return;
  detail.shouldSwap = false;
  detail.isError = true;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!detail.successful) say("That did not go through. Check your connection and that you are signed in, then try again.");
});

document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.matches(".drawer")) {
    target.querySelector("details[open] :is(textarea, input[name=text], button)")?.focus();
    target.scrollIntoView({ block: "nearest" });
  } else if (target.matches(".work-row")) {
    makeCurrent(current(), { focus: !document.activeElement.closest(".entry"), scroll: false });
    countChosen();
  } else if (target === said) {
    clearTimeout(fading);
    fading = setTimeout(() => said.replaceChildren(), said.querySelector(".is-warning") ? 15000 : 5000);
  }
});
