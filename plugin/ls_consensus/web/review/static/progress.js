// Shows the progress of runs as it happens. Everything else on the pages works without a script.

const PAUSE_MS = 700;

let isEditing = false;
document.addEventListener("input", () => (isEditing = true));

async function follow(state) {
  while (state.dataset.poll) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const reply = await fetch(state.dataset.poll).catch(() => null);
    if (!reply) continue; // The service may be restarting.
    if (!reply.ok) return;
    const fresh = document.createRange().createContextualFragment(await reply.text()).firstElementChild;
    state.replaceWith(fresh);
    state = fresh;
  }
  // The run is over. Show its results, unless the reviewer is in the middle of something.
  if (!isEditing && !document.querySelector(".settling, .fields")) location.reload();
}

document.querySelectorAll("[data-poll]").forEach(follow);
