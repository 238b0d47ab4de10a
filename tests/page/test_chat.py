"""Chat in the page."""

from support import running
from support.page import SPY, join, says, screenshot, sees, stats, stats_where, wait_for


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
        ada.keyboard.up("w")
        count = ada.evaluate("sent.length")
        ada.keyboard.type("was d, mn k 1", delay=20)
        assert not ada.evaluate("(n) => sent.slice(n).some((m) => m[5] || m[6] || m[9])", count)
        assert (ada.text_content("#mute"), ada.is_visible("#net")) == ("Sound on", False)
        ada.keyboard.press("Enter")
        says(bob, "#chat", "was d, mn k 1")
        ada.keyboard.press("Shift+Enter")
        ada.keyboard.type("go left\n")
        says(ada, "#chat .team", "go left")
        before = stats(ada)
        ada.keyboard.down("w")
        stats_where(ada, lambda now: (now["x"], now["y"]) != (before["x"], before["y"]))
        ada.keyboard.up("w")

        bob.click("#open-chat")
        screenshot(bob, "chat-open")
        bob.click("#chat-lines button")
        bob.keyboard.press("Escape")
        ada.keyboard.type("\nagain\n")
        wait_for(lambda: "again" in bob.text_content("#chat"))
        assert bob.inner_text("#chat").strip() == ""
        assert "go left" not in bob.text_content("#chat")
        bob.click("#open-chat")
        bob.click("#chat-lines button:text('Unmute') >> nth=0")
        says(bob, "#chat", "again")
        bob.click("#hide-chat")
        assert "again" not in bob.inner_text("#chat")

        ada.goto(server.url)
        join(ada)
        ada.keyboard.press("Enter")
        assert (ada.is_visible("#open-chat"), ada.is_visible("#chat-form")) == (False, False)
