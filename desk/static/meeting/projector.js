// The arrow keys step through the meeting. A key that is held, or pressed twice, must not show a paper to
// those who have only just been asked to leave.
const STEPS = { ArrowRight: "next", ArrowLeft: "prev" };
const readyAt = performance.now() + (document.querySelector(".leaving li") ? 1000 : 0);
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (performance.now() < readyAt) return;
  if (document.querySelector(".decision.htmx-request")) return; // wait to see that the choice was saved
  if (event.key in STEPS) document.querySelector(`a[rel=${STEPS[event.key]}]`)?.click();
});
