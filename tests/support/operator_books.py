"""An operator's wallet in memory, which keeps the protocol's promises."""

from collections import Counter


class OperatorBooks:
    def __init__(self, balances=(), opening=0):
        self.balances = Counter(dict(balances))  # by player
        self.blocked = set()
        self.bodies = {}  # by transaction_id, as it first came
        self.gains = {}  # by transaction_id
        self.rolled_back = set()
        self._opening = opening
        self._answers = {}

    def answer(self, call, body):
        """The status and the JSON."""
        player_id = body["player_id"]
        self.balances.setdefault(player_id, self._opening)
        if call == "balance":
            return 200, {"balance": self.balances[player_id]}
        if (id_ := body["transaction_id"]) not in self._answers:
            self.bodies[id_] = {"call": call, **body}
            self._answers[id_] = self.act(call, body)
        return self._answers[id_]

    def act(self, call, body):
        if call == "debit" and (error := self.refusal(body)):
            return 422, {"error": error}
        self.gains[body["transaction_id"]] = gain = self.gain(call, body)
        self.balances[body["player_id"]] += gain
        return 200, {"balance": self.balances[body["player_id"]]}

    def refusal(self, debit):
        if debit["transaction_id"] in self.rolled_back:
            return "rolled_back"
        if debit["player_id"] in self.blocked:
            return "player_blocked"
        return "insufficient_funds" if debit["amount"] > self.balances[debit["player_id"]] else None

    def gain(self, call, body):
        if call != "rollback":
            return body["amount"] if call == "credit" else -body["amount"]
        self.rolled_back.add(body["debit_id"])
        return -self.gains.get(body["debit_id"], 0)

    def calls(self, player_id):
        """The call, the kind and the amount of each, in the order in which they first came."""
        own = (body for body in self.bodies.values() if body["player_id"] == player_id)
        return [(body["call"], body["kind"], body["amount"]) for body in own]
