// A choice that did not reach the server must not look saved.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // Someone who has been signed out gets the sign-in page, with a 200.
  if (new URL(detail.xhr.responseURL).pathname !== detail.pathInfo.requestPath && detail.requestConfig.elt.matches(".saves")) {
    detail.shouldSwap = false;
    detail.isError = true;
  }
});
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const form = detail.requestConfig.elt;
  if (detail.successful || !form.matches(".saves")) return;
  const state = form.querySelector(".save-state");
  state.className = "save-state is-told";
  state.textContent = "Not saved. Check your connection and that you are signed in, then try again.";
});
