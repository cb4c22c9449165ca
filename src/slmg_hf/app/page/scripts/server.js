// Asking the server for a task. It answers with a stream of events, of which the last is "done" or "error".
const SILENCE = 20_000; // milliseconds: the server says something twice a second
const LOST = "The connection to the server was lost. Your songs and what you typed are safe, so try again.";
const HEADERS = { "Content-Type": "application/json" };

class Problem extends Error {}

export async function fetchSetup() {
  return (await fetch("studio/setup")).json();
}

export async function post(task, request, signal) {
  const response = await fetch(`studio/${task}`, {
    method: "POST",
    headers: HEADERS,
    body: JSON.stringify(request),
    signal,
  });
  if (response.status === 413) throw new Problem("That is more text than the demo takes.");
  if (!response.ok) throw new Problem(LOST);
  return response;
}

// Yields each event. It throws a Problem, or the reason of `signal`, which also stops the server's work.
export async function* ask(task, request, signal = new AbortController().signal) {
  const silence = new AbortController();
  const inTime = async (promise) => {
    const timer = setTimeout(() => silence.abort(), SILENCE);
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
    }
  };
  try {
    const response = await inTime(post(task, request, AbortSignal.any([signal, silence.signal])));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = "", piece; !(piece = await inTime(reader.read())).done;) {
      const messages = (unread + piece.value).split("\n\n");
      unread = messages.pop();
      for (const message of messages) {
        signal.throwIfAborted();
        const event = JSON.parse(message.slice("data: ".length));
        if (event.error) throw new Problem(event.error);
        if (event.done) return;
        yield event;
      }
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Problem) throw error;
  }
  throw new Problem(LOST);
}

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
