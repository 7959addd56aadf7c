// A link's invitation. It is accepted by a button, so that no other site can accept it for the player.

import { byId } from "../frame/dom.js";
import { post } from "../frame/lookups.js";
import { notify, whileResting } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { goToTable } from "../lobby/guest.js";

byId("accept").onclick = ({ currentTarget: button }) =>
  whileResting(button, async () => {
    try {
      goToTable((await post("/api/invitations/accept", { code: button.value })).table_id);
    } catch (refusal) {
      if (!["NOT_FOUND", "INVALID_FIELD"].includes(refusal.reason)) throw refusal;
      notify(say("invitation_invalid"), { lasting: true });
    }
  });
byId("accept").disabled = false;
