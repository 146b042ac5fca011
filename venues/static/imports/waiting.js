// Once the job has ended, this same address shows the preview or the reason why there is none.
document.addEventListener("htmx:afterSwap", () => {
  if (document.querySelector("[data-job-state=done], [data-job-state=failed]")) location.reload();
});
