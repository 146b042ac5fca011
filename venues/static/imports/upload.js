// The server checks the size too, but only once it has received all of it.
const MAX_BYTES = 1e9;
const input = document.getElementById("files");
input.addEventListener("change", () => {
  const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(size > MAX_BYTES ? "These files are larger than the limit of 1 GB." : "");
  input.reportValidity();
});
