// Talking to the server. Every request carries the token in this page's address.
const token = new URLSearchParams(location.search).get("token");
const addressOf = (path, query) => `${path}?${new URLSearchParams({ token, ...query })}`;
const STOPPED = "slopewise has stopped. Start it again with slopewise app, and open the new address that it prints.";

// Status 422 is an answer too: the fit has a question.
async function send(path, { query, body, signal, method = "POST" }) {
  const response = await fetch(addressOf(path, query), { method, body, signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(STOPPED);
  });
  if (!response.ok && response.status !== 422) throw new Error(response.status === 403 ? STOPPED : await response.text());
  return response;
}
