// An access code works in one browser. The form names the visit; this keeps the name for the next one.
try {
  const field = document.querySelector("input[name=visit]");
  field.value = localStorage.peerlensVisit ??= field.value;
} catch {
  // Without storage, the way back is the address of the grading page.
}
