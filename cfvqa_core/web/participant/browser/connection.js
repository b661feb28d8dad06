// Reach the server through lost connections.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Refusal extends Error {}

// Post until the server gives a verdict. Every action is safe to repeat.
async function post(study, action, body, onTrouble) {
  for (let wait = 500; ; wait = Math.min(wait * 1.5, 4000)) {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), 12000);
    try {
      const response = await fetch(`api/studies/${encodeURIComponent(study)}/${action}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: stop.signal,
      });
      const reply = await response.json();
      if (reply.stage) return reply;
      if (reply.error && response.status < 429) throw new Refusal(reply.error);
    } catch (error) {
      if (error instanceof Refusal) throw error;
    } finally {
      clearTimeout(timer);
    }
    onTrouble();
    await pause(wait * (0.75 + Math.random() / 2));
  }
}

// Resolve once an image can be drawn, asking again for as long as it fails.
async function loaded(image, onTrouble) {
  const source = image.getAttribute("src");
  for (let attempt = 1; ; attempt++) {
    try {
      return await image.decode();
    } catch {
      if (!image.isConnected) return;
      onTrouble();
      await pause(1500);
      image.src = `${source}?attempt=${attempt}`;
    }
  }
}
