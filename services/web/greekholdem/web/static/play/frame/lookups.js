// The page's plain HTTP requests. Whatever goes wrong is thrown as a `Refusal`.

import { Refusal, unavailable } from "./notices.js";

const MAX_TRIES = 5;
const RETRY_STEP_MS = 500;

async function request(path, options) {
  let refusal;
  try {
    const response = await fetch(path, options);
    if (response.ok) return await response.text();
    refusal = new Refusal((await response.json()).error);
  } catch {
    refusal = unavailable();
  }
  throw refusal;
}

export const getText = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);
export const get = async (path, query) => JSON.parse(await getText(path, query));

export async function post(path, form) {
  return JSON.parse(await request(path, { method: "POST", body: new URLSearchParams(form) }));
}

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** For a purchase whose outcome may be unknown: sent again under one request id, it happens once. */
export async function postUntilAnswered(path, form) {
  const request_id = crypto.randomUUID();
  for (let tries = 1; ; tries++) {
    try {
      return await post(path, { request_id, ...form });
    } catch (refusal) {
      if (refusal.reason !== "UNAVAILABLE" || tries === MAX_TRIES) throw refusal;
      await pause(tries * RETRY_STEP_MS);
    }
  }
}
