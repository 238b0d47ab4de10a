"""Chat in the page."""

from support import running
from support.page import (
    SPY,
    join,
    python_player,
    says,
    screenshot,
    sees,
    stats,
    stats_where,
    wait_for,
)


def test_typing_does_not_drive_and_each_reader_has_a_mute(open_page):
    with running("serve", "--port", 0, "--db", "none", "--mode", "ctf", "--bots", 0) as server:
        ada, bob = (open_page(server.url + "?arena=ours", SPY, 960, 540) for _ in range(2))
        join(ada, "ada")
        join(bob, "bob")
        sees(ada, "bob")
        ada.keyboard.down("w")
        wait_for(lambda: ada.evaluate("sent.at(-1)[5]"))
        ada.keyboard.press("Enter")
        wait_for(lambda: not ada.evaluate("sent.at(-1)[5]"))
        ada.keyboard.down("w")  # it repeats
        ada.keyboard.up("w")
        assert ada.input_value("#chat-text") == ""
        count = ada.evaluate("sent.length")
        ada.keyboard.type("was d, mn k 1", delay=20)
        assert not ada.evaluate("(n) => sent.slice(n).some((m) => m[5] || m[6] || m[9])", count)
        assert (ada.text_content("#mute"), ada.is_visible("#net")) == ("Sound on", False)
        ada.keyboard.press("Enter")
        says(bob, "#chat", "was d, mn k 1")
        ada.keyboard.press("Shift+Enter")
        ada.keyboard.type("go left\n")
        says(ada, "#chat .team", "go left")
        ada.keyboard.type("\ngo left again")
        ada.keyboard.press("Shift+Enter")
        says(ada, "#chat .team >> nth=1", "go left again")
        before = stats(ada)
        ada.keyboard.down("w")
        stats_where(ada, lambda now: (now["x"], now["y"]) != (before["x"], before["y"]))
        ada.keyboard.up("w")

        bob.click("#open-chat")
        screenshot(bob, "chat-open")
        bob.click("#chat-lines button")
        bob.keyboard.press("Escape")
        ada.keyboard.type("\nonce more\n")
        wait_for(lambda: "once more" in bob.text_content("#chat"))
        assert bob.inner_text("#chat").strip() == ""
        assert "go left" not in bob.text_content("#chat")
        bob.click("#open-chat")
        bob.click("#chat-lines button:text('Unmute') >> nth=0")
        says(bob, "#chat", "once more")
        bob.click("#hide-chat")
        assert "once more" not in bob.inner_text("#chat")

        ada.goto(server.url)
        join(ada)
        ada.keyboard.press("Enter")
        assert (ada.is_visible("#open-chat"), ada.is_visible("#chat-form")) == (False, False)


def test_the_end_of_a_match_does_not_turn_typing_into_shortcuts(open_page):
    with running("serve", "--port", 0, "--db", "none", "--mode", "duel") as server:
        ada = open_page(server.url + "?arena=ours")
        join(ada)
        with python_player(server.url, arena="ours"):
            sees(ada, "bob")
            ada.keyboard.type("\ngood ")
        ada.wait_for_selector("#open-chat", state="hidden")
        ada.keyboard.type("game\n")
        says(ada, "#chat", "That was not sent, as the game has ended.")
        assert (ada.input_value("#chat-text"), ada.text_content("#mute")) == (
            "good game",
            "Sound on",
        )
