// What a choice of signals costs on the air. docs/console.md holds it against measured drives.

import { HOUR } from '../../core/format';

export interface ChosenSignal {
  bits: number;
  state: boolean;
  rateHz: number;
}

/** IP, UDP, DTLS, CoAP and the record's own header. */
const PACKET_BYTES = 75;
const PACKET_ROOM_BYTES = 1050;
/** The server answers at least every 10 s. */
const REPLY_BYTES = 100, REPLY_EVERY_S = 10;
const DAYS = 30;

/** A state seldom changes. Of a physical value, about the lower half of the bits do. */
function bitsPerSample({ bits, state }: ChosenSignal): number {
  return state ? 1.5 : 2 + Math.min(bits, 32) / 3;
}

export function monthlyBytes(signals: ChosenSignal[], flushS: number, hoursADay: number): number {
  if (!signals.length) return 0;
  const payload = signals.reduce((sum, each) => sum + (each.rateHz * bitsPerSample(each)) / 8, 0);
  const fastestHz = signals.reduce((most, each) => Math.max(most, each.rateHz), 0);
  const packetsPerS = Math.max(Math.min(1 / flushS, fastestHz), payload / PACKET_ROOM_BYTES);
  const repliesPerS = Math.min(packetsPerS, 1 / REPLY_EVERY_S);
  const bytesPerS = payload + packetsPerS * PACKET_BYTES + repliesPerS * REPLY_BYTES;
  return bytesPerS * hoursADay * HOUR * DAYS;
}
