// The page's plain HTTP requests. Whatever goes wrong is thrown as a `Refusal`.

import { Refusal, unavailable } from "./notices.js";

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
