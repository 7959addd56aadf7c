// Deposits, sits, plays three hands, reconnects in the middle of the first, and cashes out.
// It needs only the .proto files. README.md in this folder says how to run it.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const HANDS = 3;
const PATIENCE_MS = 30_000;

const [tableAddress, walletAddress, tableId, playerId] = process.argv.slice(2);
const { PLAYER_TOKEN, CASHIER_TOKEN } = process.env;
if (!(playerId && PLAYER_TOKEN && CASHIER_TOKEN)) {
  console.error("usage: PLAYER_TOKEN=.. CASHIER_TOKEN=.. node play.js TABLES WALLET TABLE PLAYER");
  process.exit(2);
}

// No amount is over 10^15, so a JavaScript number holds each exactly.
const contracts = loadSync(["greekholdem/v1/table.proto", "greekholdem/v1/wallet.proto"], {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  longs: Number,
  enums: String,
  defaults: true,
});
const { TableService, WalletService } = grpc.loadPackageDefinition(contracts).greekholdem.v1;

// Keepalive notices a frozen node. Beyond loopback, use grpc.credentials.createSsl().
const connect = (Service, address) =>
  new Service(address, grpc.credentials.createInsecure(), {
    "grpc.keepalive_time_ms": 3000,
    "grpc.keepalive_timeout_ms": 3000,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
  });
let tables = connect(TableService, tableAddress);
const wallet = connect(WalletService, walletAddress);

function bearer(token) {
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token}`);
  return metadata;
}

// A refusal names its reason. Any other failure of a call leaves its outcome unknown.
const reasonOf = (error) => error.metadata?.get("greekholdem-reason")[0];
const isOutage = (error) => error.metadata && (reasonOf(error) ?? "UNAVAILABLE") === "UNAVAILABLE";

// Every try has the same request id, so nothing happens twice.
async function call(client, method, token, fields) {
  const request = { requestId: randomUUID(), ...fields };
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await new Promise((resolve, reject) =>
        client[method](request, bearer(token), { deadline }, (error, response) =>
          error ? reject(error) : resolve(response),
        ),
      );
    } catch (error) {
      if (!isOutage(error) || Date.now() > deadline) throw error;
      await sleep(250);
    }
  }
}
const atTable = (method, fields) => call(tables, method, PLAYER_TOKEN, { tableId, ...fields });
const atCashier = (method, fields) => call(wallet, method, CASHIER_TOKEN, { playerId, ...fields });

// Each event from `fromSeq` on, once and in order, over as many connections as it takes.
async function* events(fromSeq, onCards) {
  let giveUpAt;
  for (;;) {
    const stream = tables.Subscribe({ tableId, fromSeq }, bearer(PLAYER_TOKEN));
    try {
      for await (const { updates } of stream) {
        giveUpAt = undefined;
        for (const update of updates) {
          update.holeCards.forEach(onCards);
          for (const event of update.events) {
            yield event;
            fromSeq = event.seq + 1;
          }
        }
      }
      return; // The table has closed.
    } catch (error) {
      giveUpAt ??= Date.now() + PATIENCE_MS;
      if (!(isOutage(error) || reasonOf(error) === "SLOW_READER") || Date.now() > giveUpAt) {
        throw error;
      }
      console.log(`the stream broke; resuming from event ${fromSeq}`);
      await sleep(250);
    } finally {
      stream.on("error", () => {}).cancel();
    }
  }
}

// A turn lists its legal moves, so a client needs no rules.
async function checkOrCall({ hand, turn, moves }) {
  const move = moves.includes("MOVE_CHECK") ? "MOVE_CHECK" : "MOVE_CALL";
  try {
    await atTable("Act", { hand, turn, move });
    console.log(`hand ${hand}: ${move}`);
  } catch (error) {
    // After an outage a turn is sent again, and it may be one that we have answered.
    if (reasonOf(error) !== "STALE_TURN") throw error;
  }
}

function showCards({ hand, cards }) {
  console.log(`hand ${hand}: dealt ${cards.map((card) => card.text).join(" ")}`);
}

async function play({ seat, seq }) {
  // Hang up at our first turn, as a phone that loses its signal would.
  for await (const event of events(seq, showCards)) {
    seq = event.seq;
    if (event.playerLeft?.seat === seat) return;
    if (event.turnStarted?.seat === seat) break;
  }
  tables.close();
  tables = connect(TableService, tableAddress);
  console.log(`reconnected in mid-hand, from event ${seq}`);

  let played = 0;
  for await (const { turnStarted, handEnded, playerLeft } of events(seq, showCards)) {
    if (playerLeft?.seat === seat) return;
    if (turnStarted?.seat === seat && played < HANDS) await checkOrCall(turnStarted);
    const ours = handEnded?.results.find((result) => result.seat === seat);
    if (ours) {
      console.log(`hand ${handEnded.hand}: net ${ours.net}`);
      if (++played === HANDS || ours.stack === 0) await atTable("Leave");
    }
  }
}

async function main() {
  const { currency, maxBuyIn: buyIn } = (await atTable("GetTable")).state.config;
  await atCashier("Deposit", { currency, amount: buyIn });
  const sitting = await atTable("Sit", { buyIn });
  console.log(`deposited ${buyIn} and took seat ${sitting.seat}`);
  await play(sitting);

  // The stack reaches the wallet a moment after the seat is given up.
  let balance;
  do {
    await sleep(100);
    [balance] = (await atCashier("GetBalance", { currency })).balances;
  } while (balance.atTables > 0);
  if (balance.available > 0) await atCashier("Withdraw", { currency, amount: balance.available });
  console.log(`withdrew ${balance.available}`);
}

try {
  await main();
} catch (error) {
  console.error(`${reasonOf(error) ?? "failed"}: ${error.details ?? error.stack}`);
  process.exitCode = 1;
} finally {
  tables.close();
  wallet.close();
}
