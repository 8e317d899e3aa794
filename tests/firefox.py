"""Drive Firefox with the few calls of a Playwright page that selecting words needs.

Playwright itself drives only a build of its own.
"""

from types import SimpleNamespace

from marionette_driver.keys import Keys

KEYS = {
    "Alt": Keys.ALT,
    "ArrowLeft": Keys.ARROW_LEFT,
    "ArrowRight": Keys.ARROW_RIGHT,
    "Backspace": Keys.BACK_SPACE,
    "Enter": Keys.RETURN,
    "Shift": Keys.SHIFT,
    "Space": " ",
}


class FirefoxPage:
    def __init__(self, browser):
        self._browser = browser
        self.goto = browser.navigate
        self.keyboard = SimpleNamespace(
            down=lambda key: self._use_keys().key_down(KEYS.get(key, key)).perform(),
            up=lambda key: self._use_keys().key_up(KEYS.get(key, key)).perform(),
            press=self._press,
        )
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._use_mouse().pointer_move(round(x), round(y)).perform(),
            down=lambda: self._use_mouse().pointer_down().perform(),
            up=lambda: self._use_mouse().pointer_up().perform(),
            click=self._click,
        )

    def evaluate(self, function, argument):
        script = f"return ({function})(arguments[0])"
        return self._browser.execute_script(script, [argument], sandbox=None)

    def _use_keys(self):
        return self._browser.actions.sequence("key", "keyboard")

    def _use_mouse(self):
        return self._browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    def _press(self, chord):
        for key in chord.split("+"):
            self.keyboard.down(key)
        for key in reversed(chord.split("+")):
            self.keyboard.up(key)

    def _click(self, x, y, click_count):
        clicks = self._use_mouse().pointer_move(round(x), round(y))
        for _ in range(click_count):
            clicks.pointer_down().pointer_up()
        clicks.perform()
