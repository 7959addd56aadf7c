// Two short notes, made here, so that there is no file to fetch.

import { pause } from "../frame/lookups.js";

const NOTES_HZ = [660, 880];
const NOTE_S = 0.14;
const OTHER_TABS_MS = 1000;

let audio = null;

// A browser lets a page make a sound only after a touch or a key.
for (const gesture of ["pointerup", "keydown"]) addEventListener(gesture, () => (audio ??= new AudioContext()).resume());

/** Of several tabs, one sounds for each `occasion`. */
export function chime(occasion) {
  if (navigator.userActivation?.hasBeenActive) audio ??= new AudioContext();
  if (!audio) return;
  navigator.locks.request(`greekholdem-sound:${occasion}`, { ifAvailable: true }, (lock) => lock && (NOTES_HZ.forEach(play), pause(OTHER_TABS_MS)));
}

function play(frequency, place) {
  const at = audio.currentTime + place * NOTE_S;
  const [note, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
  volume.gain.setValueAtTime(0.15, at).exponentialRampToValueAtTime(0.001, at + 2 * NOTE_S);
  note.connect(volume).connect(audio.destination);
  note.start(at);
  note.stop(at + 2 * NOTE_S);
}
