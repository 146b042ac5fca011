// Saves the form to the server as it is filled in.
(() => {
  const form = document.querySelector("#grade-form[data-autosave]");
  if (!form) return;
  const status = document.getElementById("draft-status");
  const answers = [...form.querySelectorAll("textarea, input:not([type=hidden])")];
  const page = form.elements.text_digest.value;
  let timer;
  let unsaved = false;

  // A reload can overtake the last save. The history entry bridges that moment, and unlike
  // localStorage it also works in a third-party frame.
  function remember(values) {
    try {
      history.replaceState({ page, values }, "");
    } catch {
      // Safari limits how often this may be called; the server's copy remains.
    }
  }

  async function save() {
    clearTimeout(timer);
    if (!unsaved) return;
    unsaved = false;
    const body = new URLSearchParams(new FormData(form));
    body.set("autosave", "1");
    const reply = await fetch(location.href, { method: "POST", body, keepalive: true }).catch(() => null);
    if (reply?.status === 204) {
      status.textContent = "Draft saved";
    } else {
      status.textContent = "Draft not saved. Keep this page open.";
      unsaved = true;
      timer = setTimeout(save, 5000);
    }
  }

  function changed() {
    remember(answers.map((field) => (field.type === "textarea" ? field.value : field.checked)));
    status.textContent = "";
    unsaved = true;
    clearTimeout(timer);
    timer = setTimeout(save, 500);
  }

  if (history.state?.page === page && history.state.values.length === answers.length) {
    answers.forEach((field, index) => {
      field[field.type === "textarea" ? "value" : "checked"] = history.state.values[index];
    });
  }
  form.addEventListener("input", changed);
  form.addEventListener("submit", () => {
    clearTimeout(timer);
    unsaved = false;
  });
  addEventListener("beforeunload", save);
  document.addEventListener("visibilitychange", save);
  document.getElementById("form-errors")?.focus();
})();
