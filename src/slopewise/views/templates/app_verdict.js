// One question is under way at a time, so answers come in order; the next is about the newest points.
let unjudged = null;
let asking = false;
let settled = 0;

// With null, the verdict is known already, and any answer still to come is out of date.
async function askForVerdict(question) {
  unjudged = question;
  if (!question) settled++;
  if (asking) return;
  asking = true;
  while (unjudged) {
    const [body, since] = [JSON.stringify(unjudged), settled];
    unjudged = null;
    const answer = await send("verdict", { body }).then((response) => response.json()).catch((error) => error);
    if (since === settled) showVerdict(answer.level ? answer : null, answer.message);
  }
  asking = false;
}
