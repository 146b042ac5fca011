// Saves the form to the server as it is filled in.
(() => {
  const form = document.querySelector("#grade-form[data-autosave]");
  if (!form) return;
  const status = document.getElementById("draft-status");
  const answers = [...form.querySelectorAll("textarea, input:not([type=hidden])")];
  const page = form.elements.text_digest.value;
  // Each save is stamped with this page's name and a count. The server takes it only if the draft that
  // it holds is one that this page has seen, so an old tab cannot overwrite a newer one's work.
  const name = crypto.getRandomValues(new Uint32Array(2)).join("");
  let seen = form.dataset.stamp ? [form.dataset.stamp] : [];
  let count = 0;
  let timer;
  let unsaved = false;
  let sentAt = 0;

  function show(text, problem = false) {
    status.textContent = text;
    status.classList.toggle("not-saved", problem);
  }

  // A reload can overtake the last save. The history entry bridges that moment, and unlike
  // localStorage it also works in a third-party frame.
  function remember(state) {
    try {
      history.replaceState(state, "");
    } catch {
      // Safari limits how often this may be called; the server's copy remains.
    }
  }

  async function save() {
    clearTimeout(timer);
    if (!unsaved) return;
    unsaved = false;
    const saving = count;
    const body = new URLSearchParams(new FormData(form));
    body.set("autosave", "1");
    body.set("stamp", `${name}.${saving}`);
    body.set("seen", seen.join(" "));
    const reply = await fetch(location.href, { method: "POST", body, keepalive: true }).catch(() => null);
    if (saving !== count) return;
    if (reply?.status === 204) {
      remember(null);
      show("Draft saved");
    } else if (reply?.status === 409) {
      remember(null);
      show(`Draft not saved. ${await reply.text()}`, true);
    } else {
      show("Draft not saved. Keep this page open.", true);
      unsaved = true;
      timer = setTimeout(save, 5000);
    }
  }

  function changed() {
    count += 1;
    const values = answers.map((field) => (field.type === "textarea" ? field.value : field.checked));
    remember({ page, values, seen: [...seen, `${name}.${count}`] });
    if (!status.classList.contains("not-saved")) show("");
    unsaved = true;
    clearTimeout(timer);
    timer = setTimeout(save, 500);
  }

  function hasSeenTheDraft(stamps) {
    const [writer, number] = form.dataset.stamp.split(".");
    return !writer || stamps.some((each) => each.startsWith(`${writer}.`) && +each.split(".")[1] >= +number);
  }

  const left = history.state;
  if (left?.page === page && left.values.length === answers.length && hasSeenTheDraft(left.seen ?? [])) {
    answers.forEach((field, index) => {
      field[field.type === "textarea" ? "value" : "checked"] = left.values[index];
    });
    seen = [...seen, ...(left.seen ?? []).slice(-3)];
    changed();
  }
  form.addEventListener("input", changed);
  form.addEventListener("submit", (event) => {
    // A second tap would cancel the first one's answer. After a while it is a fair retry.
    if (Date.now() - sentAt < 3000) return event.preventDefault();
    sentAt = Date.now();
    clearTimeout(timer);
    unsaved = false;
  });
  addEventListener("beforeunload", save);
  document.addEventListener("visibilitychange", save);
  document.getElementById("form-errors")?.focus();
})();
