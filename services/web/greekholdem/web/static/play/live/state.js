// A table as this viewer sees it, kept current from its events. A finished hand stays on view,
// as `result`, until the next one starts.

const texts = (cards) => cards.map((card) => card.text);
const holeIn = (holeCards, hand) => texts(holeCards.find((each) => Number(each.hand) === hand)?.cards ?? []);

function seatOf(state) {
  return {
    ...state,
    stack: Number(state.stack ?? 0),
    pending_chips: Number(state.pending_chips ?? 0),
    bet: Number(state.bet ?? 0),
    put: Number(state.bet ?? 0),
    top_up_to: Number(state.top_up_to ?? 0),
    shown: texts(state.shown ?? []),
  };
}

export class Table {
  result = null;
  pots = []; // As they are awarded.
  sawStart = false; // Only then is each seat's `put` all that it has put in.
  dealing = null; // Between a hand's seal being asked for and its cards: {stage, sinceMs}.

  constructor(state, holeCards) {
    this.id = state.table_id;
    this.seq = state.seq;
    this.config = state.config;
    this.status = state.status;
    this.seats = new Map(state.seats.map((seat) => [seat.seat, seatOf(seat)]));
    this.waiting = new Map(state.waiting_list.map((waiter) => [waiter.player_id, waiter]));
    this.hand = Number(state.hand);
    this.hole = holeIn(holeCards, this.hand);
    this.inPlay = state.seats.some((seat) => seat.dealt_in);
    this.button = state.button;
    this.board = texts(state.board);
    this.pot = Number(state.pot);
    this.turn = state.turn ? { ...state.turn, span_ms: state.config.action_timeout_ms } : null;
    if (state.open_seal) reach(this, "cut");
  }

  seatOf(playerId) {
    return [...this.seats.values()].find((seat) => seat.player_id === playerId);
  }

  /** A player may have left their seat to another by the time that they show. */
  dealtSeat(number) {
    const seat = this.seats.get(number);
    return seat?.dealt_in ? seat : {};
  }

  /** `heard(kind, fact)` is called just after each event has been applied. */
  apply({ events, hole_cards }, heard = () => {}) {
    for (const { seq, time_ms, ...facts } of events) {
      this.seq = seq;
      for (const [kind, fact] of Object.entries(facts)) {
        CHANGES[kind]?.(this, fact, this.seats.get(fact.seat), Number(time_ms));
        if (kind === "hand_started") this.hole = holeIn(hole_cards, this.hand);
        heard(kind, fact);
      }
    }
  }
}

function pay(table, seat, amount, asBet = true) {
  seat.stack -= amount;
  seat.put += amount;
  table.pot += amount;
  if (asBet) seat.bet += amount;
}

const reach = (table, stage) => (table.dealing = { stage, sinceMs: Date.now() });

const CHANGES = {
  seal_requested: (table, { attempt }) => reach(table, attempt > 1 ? "again" : "dealer"),
  seal_burned: (table) => (table.dealing = null),
  decks_sealed: (table) => reach(table, "cut"),
  reveals_closed: (table, { missing_seats }) => reach(table, missing_seats.length ? "again" : "dealer"),
  deal_abandoned: (table) => (table.dealing = null),
  hand_started(table, { hand, button, seats }) {
    Object.assign(table, { hand: Number(hand), button, board: [], pots: [], result: null, dealing: null, inPlay: true, sawStart: true });
    for (const seat of table.seats.values()) {
      if (seat.gone) table.seats.delete(seat.seat);
      const dealt_in = seats.some((each) => each.seat === seat.seat);
      Object.assign(seat, { dealt_in, folded: false, shown: [], put: 0, move: null, posting: seat.posting && !dealt_in });
    }
  },
  turn_started(table, turn, _, timeMs) {
    table.turn = { ...turn, span_ms: turn.deadline_ms - timeMs };
  },
  player_acted(table, { move, amount, cause }, seat) {
    table.turn = null;
    Object.assign(seat, { move, folded: move === "MOVE_FOLD", timedOut: cause === "CAUSE_TIMED_OUT" });
    pay(table, seat, Number(amount));
  },
  ante_posted: (table, { amount }, seat) => pay(table, seat, Number(amount), false),
  blind_posted: (table, { amount }, seat) => pay(table, seat, Number(amount)),
  bet_returned: (table, { amount }, seat) => pay(table, seat, -amount),
  board_dealt(table, { cards }) {
    table.board.push(...texts(cards));
    for (const seat of table.seats.values()) Object.assign(seat, { bet: 0, move: null });
  },
  cards_shown: (_, { cards }, seat) => (seat.shown = texts(cards)),
  cards_volunteered(table, { hand, seat, cards }) {
    if (Number(hand) === table.hand) table.dealtSeat(seat).shown = texts(cards);
  },
  pot_awarded: (table, pot) => table.pots.push(pot),
  hand_ended(table, ended) {
    Object.assign(table, { inPlay: false, turn: null, pot: 0, result: { ...ended, winners: winnersOf(table, ended), seenMs: Date.now() } });
    for (const { seat, stack } of ended.results) {
      Object.assign(table.seats.get(seat), { stack: Number(stack), bet: 0, move: null });
    }
  },
  buy_in_requested(table, { seat, player_id }, taken) {
    if (!taken) table.seats.set(seat, seatOf({ seat, player_id, reserved: true }));
    table.waiting.delete(player_id);
  },
  buy_in_resolved(table, { amount }, seat) {
    if (seat.reserved && !Number(amount)) table.seats.delete(seat.seat);
    seat.reserved = false;
    seat.pending_chips += Number(amount);
  },
  chips_added(_, { amount }, seat) {
    seat.pending_chips -= amount;
    seat.stack += Number(amount);
  },
  sitting_out_changed: (_, { sitting_out }, seat) => Object.assign(seat, { sitting_out, timedOut: sitting_out && seat.timedOut }),
  auto_top_up_changed: (_, { top_up_to }, seat) => (seat.top_up_to = Number(top_up_to)),
  posting_changed: (_, { posting }, seat) => (seat.posting = posting),
  leave_requested: (_, __, seat) => (seat.leaving = true),
  player_left: (table, { seat }) => table.seats.delete(seat),
  entry_seated(table, { seat, player_id, stack }) {
    table.seats.delete(table.seatOf(player_id)?.seat);
    table.seats.set(seat, seatOf({ seat, player_id, stack: stack.chips, sitting_out: stack.away }));
  },
  // One who is out stays on view with the hand that put them out.
  entry_unseated: (table, { to_table_id }, seat) => (to_table_id ? table.seats.delete(seat.seat) : (seat.gone = true)),
  reality_check_due: (_, check, seat) => (seat.reality_check = check),
  reality_check_acknowledged: (_, __, seat) => (seat.reality_check = null),
  waiter_changed: (table, waiter) => table.waiting.set(waiter.player_id, waiter),
  waiter_left: (table, { player_id }) => table.waiting.delete(player_id),
  status_changed: (table, { status }) => (table.status = status),
  config_changed: (table, { config }) => (table.config = config),
};

/** The main pot's winners come first. */
function winnersOf(table, { results }) {
  const won = new Map();
  for (const { seat, amount } of table.pots.flatMap((pot) => pot.shares)) {
    won.set(seat, (won.get(seat) ?? 0) + Number(amount));
  }
  return [...won].map(([seat, amount]) => {
    const { player_id, category, best_five } = results.find((result) => result.seat === seat);
    const hole = best_five.length ? table.seats.get(seat).shown : [];
    return { seat, player_id, amount, category, hole, three: table.board.filter((card) => best_five.includes(card)) };
  });
}
