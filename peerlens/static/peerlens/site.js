// On a phone the menu is one scrolling row, so bring the current page's entry into view.
const current = document.querySelector(".sidebar [aria-current]");
if (current) current.closest(".sidebar").scrollLeft = current.offsetLeft - innerWidth / 3;
