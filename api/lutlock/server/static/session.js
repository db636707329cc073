// Reads from the API with one token, which is kept nowhere else.

export class Problem extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

export class Session {
  #token;
  #forbidden = new Map();
  /** The server's time at its last reply, in milliseconds. The browser's may be far from it. */
  time = 0;

  constructor(token) {
    this.#token = token;
  }

  async get(path, query = {}) {
    // Every refusal is recorded, so asking again and again would fill the log.
    if (this.#forbidden.has(path)) throw this.#forbidden.get(path);
    const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
      headers: { Authorization: `Bearer ${encodeURIComponent(this.#token)}` },
      signal: AbortSignal.timeout(10_000),
    });
    this.time = Date.parse(response.headers.get("Date"));
    const reply = await response.json();
    if (response.ok) return reply;
    const problem = new Problem(reply);
    if (problem.code === "forbidden") this.#forbidden.set(path, problem);
    throw problem;
  }
}

export const explain = (error) =>
  error instanceof Problem ? error.message : "The server does not answer.";
